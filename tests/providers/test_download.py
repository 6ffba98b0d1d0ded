"""A model's download is verified, reports its progress, and tells the hub nothing of the user."""

import json
import random
import socket

import pytest
from loopback import serving

from longmemo.core.errors import UnavailableError
from longmemo.providers.cache import cache_dir
from longmemo.providers.local_model.hub import download_model

WEIGHTS = random.Random(0).randbytes(500_000)
FILES = {"config.json": json.dumps({"model_type": "bert"}).encode(), "model.safetensors": WEIGHTS}


@pytest.fixture
def hub(monkeypatch):
    with serving(monkeypatch) as server:
        server.files = {f"/some/tiny/resolve/main/{name}": content for name, content in FILES.items()}
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server


def get(folder, progress=lambda *_: None):
    download_model("some/tiny", folder, progress)
    return (folder / "model.safetensors").read_bytes()


def test_a_file_is_downloaded_once_with_progress(hub, tmp_path, capfd):
    reports = []
    assert get(tmp_path, lambda *report: reports.append(report)) == get(tmp_path) == WEIGHTS
    assert reports[-1] == ("Downloading model.safetensors", len(WEIGHTS), len(WEIGHTS))
    assert len(hub.gets) == len(FILES)
    assert capfd.readouterr() == ("", "")


def test_the_hub_learns_no_token_and_no_agent(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    monkeypatch.setenv("AI_AGENT", "some-agent")
    get(tmp_path)
    assert {(sent["Authorization"], "agent/" in sent["User-Agent"]) for sent in hub.headers} == {(None, False)}


def test_a_damaged_file_is_not_kept(hub, tmp_path):
    hub.corrupts = True
    with pytest.raises(UnavailableError, match="checksum"):
        get(tmp_path)
    hub.corrupts = False
    assert get(tmp_path) == WEIGHTS


def test_an_error_names_the_status_but_no_password(hub, tmp_path, monkeypatch):
    hub.missing_status = 500
    monkeypatch.setenv("HF_ENDPOINT", hub.url.replace("//", "//me:hunter2@"))
    with pytest.raises(UnavailableError, match="HTTP 500") as error:
        get(tmp_path)
    assert "hunter2" not in str(error.value)


def test_a_hub_that_is_down_is_named(hub, tmp_path, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(UnavailableError, match=r"Cannot get config\.json from 127\.0\.0\.1"):
            get(tmp_path)


def test_the_cache_follows_the_environment(tmp_path, monkeypatch):
    monkeypatch.delenv("LONGMEMO_CACHE", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_dir() == str(tmp_path / "longmemo")
    monkeypatch.setenv("LONGMEMO_CACHE", str(tmp_path / "mine"))
    assert cache_dir() == str(tmp_path / "mine")
