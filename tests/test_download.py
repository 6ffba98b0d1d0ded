"""Downloads resume, are verified and give up in good time."""

import hashlib
import random

import pytest
from loopback import serving

from longmemo.core.errors import UnavailableError
from longmemo.providers import download
from longmemo.providers.cache import cache_dir

CONTENT = random.Random(0).randbytes(500_000)
DIGEST = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch) as server:
        server.files["/file"] = CONTENT
        yield server


def get(server, folder, progress=lambda *_: None, url=None):
    download.download(download.Remote(url or f"{server.url}/file", DIGEST, len(CONTENT)), folder / "f", "f", progress)
    return (folder / "f").read_bytes()


def interrupt(server, folder, at=200_000):
    def control_c(label, done, total):
        if done >= at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        get(server, folder, control_c)
    assert not (folder / "f").exists()


def test_a_file_is_downloaded_once_with_progress(server, tmp_path):
    reports = []
    assert get(server, tmp_path, lambda *report: reports.append(report)) == get(server, tmp_path) == CONTENT
    assert reports[-1] == ("Downloading f", len(CONTENT), len(CONTENT))
    assert len(server.gets) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["f"]


def test_an_interrupted_download_resumes(server, tmp_path):
    interrupt(server, tmp_path)
    assert get(server, tmp_path) == CONTENT
    assert server.gets[-1][1] >= 200_000


def test_a_download_interrupted_at_its_last_byte_is_kept(server, tmp_path):
    interrupt(server, tmp_path, at=len(CONTENT))
    assert get(server, tmp_path) == CONTENT
    assert len(server.gets) == 1


def test_a_connection_that_keeps_breaking_still_gets_there(server, tmp_path):
    server.cut_after = 100_000
    assert get(server, tmp_path) == CONTENT


def test_a_server_without_ranges_starts_again(server, tmp_path):
    interrupt(server, tmp_path)
    server.honours_ranges = False
    assert get(server, tmp_path) == CONTENT


def test_a_download_that_gets_no_further_gives_up(server, tmp_path):
    server.cut_after, server.honours_ranges = 100_000, False
    with pytest.raises(UnavailableError, match="keeps breaking"):
        get(server, tmp_path)


def test_a_damaged_part_is_fetched_afresh(server, tmp_path):
    server.corrupts = True
    interrupt(server, tmp_path)
    server.corrupts = False
    assert get(server, tmp_path) == CONTENT


def test_the_wrong_content_is_never_kept(server, tmp_path):
    server.corrupts = True
    with pytest.raises(UnavailableError, match="checksum"):
        get(server, tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_silent_server_times_out(server, tmp_path, monkeypatch):
    server.stalls = True
    monkeypatch.setattr(download, "READ_SECONDS", 0.05)
    with pytest.raises(UnavailableError, match="in time"):
        get(server, tmp_path)


def test_an_error_names_the_status_but_no_password(server, tmp_path):
    with pytest.raises(UnavailableError, match="HTTP 404") as error:
        get(server, tmp_path, url=server.url.replace("//", "//me:hunter2@") + "/absent")
    assert "hunter2" not in str(error.value)


def test_a_proxy_is_used(server, tmp_path, monkeypatch):
    with serving(monkeypatch) as proxy:
        proxy.files["/file"] = CONTENT
        monkeypatch.setenv("http_proxy", proxy.url)
        assert get(server, tmp_path) == CONTENT
    assert (proxy.gets, server.gets) == ([(f"{server.url}/file", 0)], [])


def test_the_cache_follows_the_environment(tmp_path, monkeypatch):
    monkeypatch.delenv("LONGMEMO_CACHE", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_dir() == str(tmp_path / "longmemo")
    monkeypatch.setenv("LONGMEMO_CACHE", str(tmp_path / "mine"))
    assert cache_dir() == str(tmp_path / "mine")
