"""Reading a stream of unknown length, such as stdin, without ever holding more than its limit."""

from typing import BinaryIO

from longmemo.core.errors import LongMemoError

_MEGABYTE = 1_000_000


def read_at_most(stream: BinaryIO, name: str, max_megabytes: int) -> bytes:
    chunks: list[bytes] = []
    left = max_megabytes * _MEGABYTE
    while chunk := stream.read(min(left + 1, _MEGABYTE)):
        if (left := left - len(chunk)) < 0:
            raise LongMemoError(f"{name} is larger than {max_megabytes:,} MB. Shorten it, or give it in parts.")
        chunks.append(chunk)
    return b"".join(chunks)
