"""Download a model's files from Hugging Face or a mirror of it."""

import os
import re
from functools import cache
from pathlib import Path
from urllib.parse import urljoin

import requests

from longmemo.core.errors import UnavailableError
from longmemo.core.progress import Progress
from longmemo.providers import download
from longmemo.providers.local_model import model_files

_REFUSALS = (401, 403, 404)
_MOST_REDIRECTS = 5


class RefusedError(UnavailableError):
    """The hub answers, but not with this model."""


def download_model(name: str, folder: Path, progress: Progress) -> None:
    """Fill `folder` with the files that preparing the model needs."""
    if download.is_offline():
        raise UnavailableError("HF_HUB_OFFLINE is set.")
    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").strip().rstrip("/")
    if not re.match(r"https?://[^/\s]", endpoint):
        raise UnavailableError("HF_ENDPOINT is not an address that starts with https://.")

    @cache
    def find(file: str) -> download.Remote | None:
        return _describe(f"{endpoint}/{name}/resolve/main/{file}")

    def take(*files: str) -> None:
        for file in files:
            if remote := find(file):
                download.download(remote, folder / file, f"{name.rpartition('/')[2]}/{file}", progress)

    if not find(model_files.CONFIG):
        raise RefusedError(f"{download.host(endpoint)} does not serve a model named {name}.")
    take(*model_files.SETTINGS)
    weights = model_files.choose_weights(folder, lambda file: find(file) is not None)
    if not weights:
        raise RefusedError(f"{download.host(endpoint)} serves {name} without {model_files.USABLE_WEIGHTS}.")
    take(model_files.SENTENCEPIECE, model_files.TOKENIZER, weights)
    if weights != model_files.SAFETENSORS:
        take(weights + model_files.ONNX_DATA)


def _describe(url: str) -> download.Remote | None:
    """A file's hash and size; None when the hub has no such file for us."""
    address = url
    for _ in range(_MOST_REDIRECTS):
        try:
            response = requests.head(
                address, headers=download.PLAIN, timeout=(download.CONNECT_SECONDS, download.READ_SECONDS)
            )
        except requests.RequestException as error:
            raise download.unreachable(address, error) from error
        if response.status_code in _REFUSALS:
            return None
        if not response.ok:
            raise UnavailableError(f"{download.host(address)} answered HTTP {response.status_code}.")
        headers = response.headers
        # A large file redirects to a CDN, whose own ETag is no hash of the content.
        if response.is_redirect and "X-Linked-ETag" not in headers:
            address = urljoin(address, headers["Location"])
            continue
        tag = headers.get("X-Linked-ETag", headers.get("ETag", "")).removeprefix("W/").strip('"')
        size = headers.get("X-Linked-Size", "" if response.is_redirect else headers.get("Content-Length", ""))
        digest = tag if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", tag) else ""
        return download.Remote(url, digest, int(size) if size.isdecimal() else 0)
    raise UnavailableError(f"{download.host(url)} keeps redirecting.")
