"""Turn text into a model's token ids."""

from collections.abc import Callable
from pathlib import Path

from longmemo.providers.local_model.model_files import SENTENCEPIECE, TOKENIZER

Tokenize = Callable[[str], list[int]]

# XLM-RoBERTa puts these first, which moves each of SentencePiece's own ids up by one.
_START, _END, _UNKNOWN = 0, 2, 3


def open_tokenizer(folder: Path, max_tokens: int) -> Tokenize:
    read = from_sentencepiece if (folder / SENTENCEPIECE).exists() else from_json
    return read(folder, max_tokens)


def from_sentencepiece(folder: Path, max_tokens: int) -> Tokenize:
    """Takes a quarter of the memory that the same vocabulary takes as JSON."""
    from sentencepiece import SentencePieceProcessor

    # Given as bytes, because SentencePiece cannot open every Windows path.
    pieces = SentencePieceProcessor(model_proto=(folder / SENTENCEPIECE).read_bytes())

    def tokenize(text: str) -> list[int]:
        ids = pieces.encode(text)[: max_tokens - 2]
        return [_START, *(piece + 1 if piece else _UNKNOWN for piece in ids), _END]

    return tokenize


def from_json(folder: Path, max_tokens: int) -> Tokenize:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str((folder / TOKENIZER).read_text(encoding="utf-8-sig"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return lambda text: list(tokenizer.encode(text).ids)
