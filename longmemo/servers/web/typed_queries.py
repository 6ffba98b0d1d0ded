"""Addresses as people type them into curl, which sends Chinese unescaped, in the terminal's encoding."""

import re
from contextlib import suppress
from urllib.parse import quote, unquote_to_bytes

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from longmemo.core.errors import LongMemoError
from longmemo.core.files import decode


class Lenient(H11Protocol):
    """Escapes a request's first line, which the parser would refuse whole."""

    def data_received(self, data: bytes) -> None:
        if self.conn.their_state is h11.IDLE and b"\n" not in self.conn.trailing_data[0]:
            line, end, rest = data.partition(b"\n")
            data = re.sub(rb"[\x80-\xff]+", lambda run: quote(run[0]).encode(), line) + end + rest
        super().data_received(data)


def in_utf8(query: bytes) -> bytes:
    return re.sub(rb"[^&=+]+", lambda part: _recoded(part[0]), query)


def _recoded(escaped: bytes) -> bytes:
    data = unquote_to_bytes(escaped)
    try:
        data.decode()
    except UnicodeDecodeError:
        with suppress(LongMemoError):
            return quote(decode(data, "The query")).encode()
    return escaped
