"""Read a file or a folder that the user asked to import."""

import os
from collections.abc import Iterator
from pathlib import Path

from longmemo.core.errors import LongMemoError
from longmemo.core.files import decode


def walk(folder: str | Path, problems: list[str]) -> Iterator[tuple[str, list[str], list[str]]]:
    """As `os.walk`, but a folder that cannot be read is reported."""

    def report(error: OSError) -> None:
        problems.append(f"{error.filename}: The folder cannot be read: {error.strerror}. Check its permissions.")

    return os.walk(folder, onerror=report)


def read_bytes(path: Path, name: str, max_megabytes: int) -> bytes:
    limit = max_megabytes * 1_000_000
    try:
        with path.open("rb") as file:
            # A pipe has no size, so the limit is also kept while reading.
            chunks: list[bytes] = []
            size = path.stat().st_size
            while size <= limit and (chunk := file.read(1_000_000)):
                if not chunks and chunk.startswith((b"age-encryption.org/", b"-----BEGIN AGE ENCRYPTED")):
                    raise LongMemoError(f"{name} is an encrypted backup. Use `longmemo restore`.")
                if len(chunks) == 1:
                    _refuse_binary(chunks[0], name)
                chunks.append(chunk)
                size = max(size, (len(chunks) - 1) * 1_000_000 + len(chunk))
    except OSError as error:
        raise LongMemoError(f"{name} cannot be read: {error.strerror}. Check its path and permissions.") from None
    if size > limit:
        raise LongMemoError(f"{name} is larger than {max_megabytes} MB. Split it into smaller files.")
    return b"".join(chunks)


def _refuse_binary(head: bytes, name: str) -> None:
    """Before the rest is read. Any other complaint may only mean that `head` ends inside a character."""
    try:
        decode(head[:65536], name)
    except LongMemoError as error:
        if "is a binary file" in str(error):
            raise
