"""Turn a published model's files into a folder that loads quickly.

This runs as a process of its own, so that a daemon keeps none of the memory it takes.
"""

import hashlib
import json
import os
import re
import shutil
import sys
from pathlib import Path

from longmemo.core.errors import UnavailableError
from longmemo.providers import probes
from longmemo.providers.local_model import model_files, model_tokenizer
from longmemo.providers.local_model.convert import convert, first_position
from longmemo.providers.local_model.onnx_embedder import OnnxEmbedder

_MOST_TOKENS = 512  # Attention's time and memory grow with the square of this.


def prepare(source: Path, target: Path, label: str) -> None:
    """Fill the empty folder `target`. `source` is only read."""
    weights = model_files.choose_weights(source, lambda file: (source / file).is_file())
    if not weights or not (source / model_files.CONFIG).is_file():
        raise UnavailableError(f"A model needs {model_files.CONFIG} and {model_files.USABLE_WEIGHTS}.")
    manifest = _settings(source, label)._replace(batches=weights == model_files.SAFETENSORS)
    tokenizer = _lightest_tokenizer(source)
    shutil.copyfile(source / tokenizer, target / tokenizer)
    if weights == model_files.SAFETENSORS:
        convert(source / weights, model_files.read_settings(source, model_files.CONFIG), target / model_files.GRAPH)
    else:
        shutil.copyfile(source / weights, target / model_files.GRAPH)
        if (data := source / (weights + model_files.ONNX_DATA)).is_file():
            shutil.copyfile(data, target / data.name)
    manifest = _stamped(manifest, target)
    unrelated, related = probes.measure(OnnxEmbedder(target, manifest))
    manifest = manifest._replace(unrelated=unrelated, related=related)
    (target / model_files.MANIFEST).write_text(json.dumps(manifest._asdict(), indent=2), encoding="utf-8")
    for path in target.iterdir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())


def _settings(source: Path, label: str) -> model_files.Manifest:
    config = model_files.read_settings(source, model_files.CONFIG)
    steps = {module["type"].rpartition(".")[2] for module in model_files.read_settings(source, model_files.MODULES)}
    pooling = model_files.read_settings(source, model_files.POOLING)
    modes = {key.removeprefix("pooling_mode_") for key, on in pooling.items() if "pooling_mode_" in key and on}
    modes |= {pooling.get("pooling_mode", "mean")}
    if others := (steps - {"Transformer", "Pooling", "Normalize"}) | (
        modes - {"cls", "cls_token", "mean", "mean_tokens"}
    ):
        raise UnavailableError(f"It uses {', '.join(sorted(others))}; only plain CLS or mean pooling is supported.")
    prompts = model_files.read_settings(source, model_files.PROMPTS).get("prompts") or {}
    if not any(prompts.values()) and re.search(r"\be5-(small|base|large)", label):  # E5 says so only in its README.
        prompts = {"query": "query: ", "passage": "passage: "}
    positions = config.get("max_position_embeddings", _MOST_TOKENS) - first_position(config)
    trained_on = model_files.read_settings(source, model_files.LIMITS).get("max_seq_length") or positions
    return model_files.Manifest(
        name=label,
        dimensions=config.get("hidden_size") or config["dim"],
        pooling="cls" if modes & {"cls", "cls_token"} else "mean",
        max_tokens=min(trained_on, positions, _MOST_TOKENS),
        query_prefix=prompts.get("query", ""),
        document_prefix=prompts.get("document") or prompts.get("passage", ""),
        batches=False,
        sizes={},
    )


def _lightest_tokenizer(source: Path) -> str:
    if not (source / model_files.TOKENIZER).is_file():
        raise UnavailableError(f"It has no {model_files.TOKENIZER}.")
    if not (source / model_files.SENTENCEPIECE).is_file():
        return model_files.TOKENIZER
    light = model_tokenizer.from_sentencepiece(source, _MOST_TOKENS)
    reference = model_tokenizer.from_json(source, _MOST_TOKENS)
    same = all(light(text) == reference(text) for pair in probes.PAIRS for text in pair)
    return model_files.SENTENCEPIECE if same else model_files.TOKENIZER


def _stamped(manifest: model_files.Manifest, folder: Path) -> model_files.Manifest:
    """Named for everything that shapes its vectors."""
    digest = hashlib.sha256(json.dumps(manifest._replace(name="")).encode())
    paths = sorted(folder.iterdir())
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    sizes = {path.name: path.stat().st_size for path in paths}
    return manifest._replace(name=f"{manifest.name}@{digest.hexdigest()[:12]}", sizes=sizes)


if __name__ == "__main__":
    try:
        prepare(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
    except UnavailableError as error:
        sys.exit(str(error))
    except Exception as error:  # The parsers of these files raise anything, down to a bare Exception.
        sys.exit(f"Its files could not be used ({type(error).__name__}: {' '.join(str(error).split())[:300]}).")
