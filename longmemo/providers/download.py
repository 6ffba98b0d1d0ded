"""Download one file: resumable, verified, and never waiting for ever."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests
from filelock import FileLock, Timeout

from longmemo.core.errors import UnavailableError
from longmemo.core.progress import Progress, silent

CONNECT_SECONDS = 5.0
READ_SECONDS = 60.0
# Sizes, ranges and hashes are those of the file itself, not of a compressed copy.
PLAIN = {"Accept-Encoding": "identity"}

_CHUNK = 1 << 16
_FRUITLESS_TRIES = 3


@dataclass(frozen=True)
class Remote:
    url: str
    digest: str = ""  # SHA-256 (64 digits) or a git blob id (40); empty when the server names none
    size: int = 0  # 0 when unknown


def download(remote: Remote, target: Path, label: str, progress: Progress = silent) -> None:
    """Leave the whole file at `target`, or raise UnavailableError. The caller holds `exclusive`."""
    if remote.digest and target.is_file() and matches(target, remote.digest):
        return
    # Named for its content, so that a file that has changed on the server starts afresh.
    part = target.with_name(f"{target.name}.{remote.digest[:16]}.part")
    target.parent.mkdir(parents=True, exist_ok=True)
    if not remote.digest:
        part.unlink(missing_ok=True)
    for _ in range(2 if part.exists() else 1):  # What an earlier run left may be the damaged part.
        _complete(remote, part, label, progress)
        if not remote.digest or matches(part, remote.digest):
            os.replace(part, target)
            return
        part.unlink()
    raise UnavailableError(f"{label} from {host(remote.url)} does not match its checksum.")


def is_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on")


def matches(path: Path, digest: str) -> bool:
    hashed = hashlib.sha256() if len(digest) == 64 else hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashed).hexdigest() == digest


def host(url: str) -> str:
    """The only part of an address that is shown, since the rest may hold a password."""
    return url.partition("://")[2].partition("/")[0].rpartition("@")[2]


def unreachable(url: str, error: requests.RequestException) -> UnavailableError:
    causes = (
        (requests.exceptions.ProxyError, "the proxy did not connect"),
        (requests.exceptions.SSLError, "its TLS certificate was not accepted (see REQUESTS_CA_BUNDLE)"),
        (requests.Timeout, "it did not answer in time"),
        (requests.exceptions.ChunkedEncodingError, "the connection keeps breaking"),
        (requests.ConnectionError, "there is no connection"),
    )
    cause = next((words for kind, words in causes if isinstance(error, kind)), type(error).__name__)
    return UnavailableError(f"Cannot reach {host(url)}: {cause}.")


@contextmanager
def exclusive(lock_file: Path, progress: Progress) -> Iterator[None]:
    """Wait for any other process that is fetching the same thing; its own timeouts bound the wait."""
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_file)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            progress("Waiting for another download", 0, 0)
    try:
        yield
    finally:
        lock.release()


def _complete(remote: Remote, part: Path, label: str, progress: Progress) -> None:
    """Carry on after a broken connection for as long as that gets further."""
    part.touch()
    furthest, fruitless = part.stat().st_size, 0
    while True:
        try:
            return _append(remote, part, label, progress)
        except requests.RequestException as error:
            reached = part.stat().st_size
            fruitless = 0 if reached > furthest else fruitless + 1
            furthest = max(furthest, reached)
            if not furthest or fruitless == _FRUITLESS_TRIES:
                raise unreachable(remote.url, error) from error


def _append(remote: Remote, part: Path, label: str, progress: Progress) -> None:
    done = part.stat().st_size
    headers = PLAIN | ({"Range": f"bytes={done}-"} if done else {})
    with requests.get(remote.url, headers=headers, stream=True, timeout=(CONNECT_SECONDS, READ_SECONDS)) as response:
        if done and response.status_code == 416:  # Nothing lies past what we have.
            return
        if not response.ok:
            raise UnavailableError(f"{host(remote.url)} answered HTTP {response.status_code} for {label}.")
        if response.status_code != 206:
            done = 0
        with part.open("ab" if done else "wb") as file:
            for chunk in response.iter_content(_CHUNK):
                done += file.write(chunk)
                progress(f"Downloading {label}", done, remote.size)
            file.flush()
            os.fsync(file.fileno())
    if done < remote.size:
        raise requests.exceptions.ChunkedEncodingError
