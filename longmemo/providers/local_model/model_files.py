"""The files of a published model, and of one that is prepared to run."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from longmemo.core.errors import UnavailableError

CONFIG = "config.json"
POOLING = "1_Pooling/config.json"
MODULES = "modules.json"
LIMITS = "sentence_bert_config.json"
PROMPTS = "config_sentence_transformers.json"
SETTINGS = (CONFIG, POOLING, MODULES, LIMITS, PROMPTS)
TOKENIZER = "tokenizer.json"
SENTENCEPIECE = "sentencepiece.bpe.model"
SAFETENSORS = "model.safetensors"
ONNX_DATA = "_data"  # ends the name of the file beside an ONNX graph that holds its weights
USABLE_WEIGHTS = f"an ONNX file, or a BERT or XLM-RoBERTa {SAFETENSORS}"

MANIFEST = "longmemo-model.json"
GRAPH = "model.onnx"

_INT8_ONNX = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "model_quantized.onnx")
_FLOAT_ONNX = ("onnx/model.onnx", "model.onnx")


class Manifest(NamedTuple):
    """How to run a prepared model."""

    name: str
    dimensions: int
    pooling: str  # "cls" or "mean"
    max_tokens: int
    query_prefix: str
    document_prefix: str
    batches: bool  # False when the texts of a batch might change each other's vectors
    sizes: dict[str, int]  # of each file
    unrelated: float = 0.0
    related: float = 1.0


def choose_weights(folder: Path, exists: Callable[[str], bool]) -> str | None:
    """Float ONNX comes last: it takes four times the memory of what we convert."""
    config = read_settings(folder, CONFIG)
    convertible = (
        config.get("model_type") in ("bert", "xlm-roberta")
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )
    return next(filter(exists, (*_INT8_ONNX, *([SAFETENSORS] if convertible else []), *_FLOAT_ONNX)), None)


def read_settings(folder: Path, file: str) -> Any:
    """A file that is absent sets nothing."""
    try:
        settings = json.loads((folder / file).read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError:
        settings = None
    if not isinstance(settings, list if file == MODULES else dict):
        raise UnavailableError(f"The model's {file} is not valid.")
    return settings


def read_manifest(folder: Path) -> Manifest | None:
    """None unless the folder holds a whole prepared model."""
    try:
        manifest = Manifest(**json.loads((folder / MANIFEST).read_bytes()))
        whole = all((folder / file).stat().st_size == size for file, size in manifest.sizes.items())
    except (OSError, ValueError, TypeError, AttributeError):
        return None
    return manifest if whole else None
