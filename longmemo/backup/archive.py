"""The archive: a gzipped JSON export, encrypted to a passphrase in the age format."""

import gzip
import os
import re
import zlib

import pyrage

from longmemo.backup.export import is_export, read_export
from longmemo.core.errors import LongMemoError, UsageError
from longmemo.core.events import Event
from longmemo.core.files import decode
from longmemo.store import journal
from longmemo.store.local_copy import Copy

_MARKS = (b"age-encryption.org/", b"-----BEGIN AGE ENCRYPTED FILE-----")
_FOR_A_KEY = re.compile(rb"age-encryption\.org/v1\n-> (X25519|ssh-|mlkem|piv-)")
_BY_HAND = "Nothing was changed. Open it with `age -d`, and restore what that writes."
_GZIP = b"\x1f\x8b"
LARGEST = 2_000_000_000  # About two million memories.


def is_encrypted(data: bytes) -> bool:
    return data.startswith(_MARKS)


def pack(export: bytes, passphrase: str | None) -> bytes:
    packed: bytes = pyrage.passphrase.encrypt(gzip.compress(export, 6), _required(passphrase))
    return packed


def unpack(data: bytes, name: str, passphrase: str | None) -> tuple[list[Event], Copy]:
    """Also takes what `age` and `gunzip` leave of an archive."""
    if _FOR_A_KEY.match(data):
        raise LongMemoError(f"{name} is encrypted to a key, not to a passphrase. {_BY_HAND}")
    if is_encrypted(data):
        data = _decrypted(data, name, _required(passphrase))
    if (events := journal.events_in(data)) is not None:  # A routine backup.
        return events, {}
    if data.startswith(_GZIP):
        data = _unzipped(data, name)
    try:
        text = decode(data, name)
    except LongMemoError:
        text = ""
    if not is_export(text):
        raise LongMemoError(
            f"{name} is damaged, or is no LongMemo backup. Nothing was changed. "
            "Give a file that `longmemo backup` or `longmemo export` wrote."
        )
    return read_export(text, name)


def _required(passphrase: str | None) -> str:
    passphrase = passphrase or os.environ.get("LONGMEMO_PASSPHRASE")
    if not passphrase:
        raise UsageError("An archive needs a passphrase. Set LONGMEMO_PASSPHRASE, or run this on a terminal.")
    return passphrase.encode(errors="surrogateescape").decode(errors="replace")  # As it comes under LANG=C.


def _decrypted(data: bytes, name: str, passphrase: str) -> bytes:
    try:
        opened: bytes = pyrage.passphrase.decrypt(data, passphrase)
    except (pyrage.DecryptError, OSError) as error:
        if "work" in str(error).lower():  # The library bounds the work by this machine's speed just now.
            raise LongMemoError(f"{name} takes this machine too long to open. {_BY_HAND}") from None
        # age cannot tell a wrong passphrase from damage to the key that it wraps.
        wrong = str(error) == "Decryption failed"
        cause = "The passphrase is wrong for {}" if wrong else "{} is damaged or cut short"
        fix = "Try it again" if wrong else "Use another copy"
        raise LongMemoError(f"{cause.format(name)}. Nothing was changed. {fix}.") from None
    return opened


def _unzipped(data: bytes, name: str) -> bytes:
    stream = zlib.decompressobj(wbits=31)
    try:
        plain = stream.decompress(data, LARGEST)
    except zlib.error:
        plain = b""
    if not stream.eof:
        raise LongMemoError(f"{name} is damaged, or unpacks to over 2 GB. Nothing was changed. Use another copy.")
    return plain
