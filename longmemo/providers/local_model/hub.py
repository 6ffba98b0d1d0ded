"""Download a model's files from Hugging Face or a mirror of it."""

import hashlib
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import constants
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]
from tqdm import tqdm

from longmemo.core.errors import UnavailableError
from longmemo.core.progress import Progress
from longmemo.providers.cache import require_online
from longmemo.providers.local_model import model_files

_REFUSALS = (401, 403, 404)


class RefusedError(UnavailableError):
    """The hub answers, but not with this model."""


@contextmanager
def _plain_http() -> Iterator[None]:
    """No telemetry, and no Xet, which has hosts and a cache of its own. A program that embeds us keeps its choice."""
    before = constants.HF_HUB_DISABLE_TELEMETRY, constants.HF_HUB_DISABLE_XET
    constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_XET = True
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY, constants.HF_HUB_DISABLE_XET = before


@_plain_http()
def download_model(name: str, folder: Path, progress: Progress) -> None:
    """Fill `folder` with the files that preparing the model needs."""
    require_online()
    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").strip().rstrip("/")
    if not re.match(r"https?://[^/\s]", endpoint):
        raise UnavailableError("HF_ENDPOINT is not an address that starts with https://.")
    host = endpoint.split("/")[2].rpartition("@")[2]  # The rest may hold a password.

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options, file=io.StringIO(), miniters=1)

        def display(self, *_: Any, **__: Any) -> None:
            progress(f"Downloading {self.desc.rpartition('/')[2]}", self.n, self.total or 0)

    @cache
    def take(file: str) -> bool:
        """False when the hub has no such file for us."""
        try:
            # Asked first, since the download reports a refusal as a lost connection, and retries that for long.
            url = hub.hf_hub_url(name, file, endpoint=endpoint)
            digest = hub.get_hf_file_metadata(url, token=False, endpoint=endpoint).etag or ""
            hub.hf_hub_download(
                name, file, local_dir=folder, cache_dir=folder, endpoint=endpoint, token=False, tqdm_class=Bar
            )
        except HfHubHTTPError as error:
            if error.response.status_code in _REFUSALS:
                return False
            raise UnavailableError(f"{host} answered HTTP {error.response.status_code}.") from error
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            if getattr(error, "errno", None):  # The disk is at fault.
                raise
            cause = re.sub(r"//[^/\s]*@", "//", str(error)).rstrip(".")
            raise UnavailableError(f"Cannot get {file} from {host}: {cause}.") from error
        if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", digest) and not _matches(folder / file, digest):
            (folder / file).unlink()
            raise UnavailableError(f"{file} from {host} does not match its checksum.")
        return True

    if not take(model_files.CONFIG):
        raise RefusedError(f"{host} does not serve a model named {name}.")
    for file in model_files.SETTINGS:
        take(file)
    weights = model_files.choose_weights(folder, take)
    if not weights:
        raise RefusedError(f"{host} serves {name} without {model_files.USABLE_WEIGHTS}.")
    take(model_files.SENTENCEPIECE)
    take(model_files.TOKENIZER)
    if weights != model_files.SAFETENSORS:
        take(weights + model_files.ONNX_DATA)


def _matches(path: Path, digest: str) -> bool:
    """The library checks only a file's length. The hub names its SHA-256, or its id as a git blob."""
    hashed = hashlib.sha256() if len(digest) == 64 else hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashed).hexdigest() == digest
