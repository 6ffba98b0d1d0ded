"""A file server on this machine that answers as a model hub does, and misbehaves on request."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.gets = []  # (path as asked for, first byte)
        self.missing_status = 404
        self.corrupts = False
        self.headers = []


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.headers.append(self.headers)
        path = urlsplit(self.path).path
        content = self.server.files.get(path.removeprefix("/cdn"))
        if content is None:
            return self.answer(self.server.missing_status)
        if path.endswith(".safetensors") and not path.startswith("/cdn"):
            linked = {"X-Linked-ETag": f'"{hashlib.sha256(content).hexdigest()}"', "X-Linked-Size": len(content)}
            return self.answer(302, linked | {"Location": "/cdn" + path})
        first = int(self.headers.get("Range", "bytes=0-")[6:-1])
        if first >= len(content):
            return self.answer(416)
        blob = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
        self.answer(206 if first else 200, {"ETag": f'W/"{blob}"', "Content-Length": len(content) - first})
        if self.command == "GET":
            self.server.gets.append((self.path, first))
            body = content[first:]
            with suppress(OSError):
                self.wfile.write(body[::-1] if self.server.corrupts else body)
        return None

    do_GET = do_HEAD

    def answer(self, status, headers=None):
        self.send_response(status)
        self.send_header("X-Repo-Commit", "a" * 40)
        for name, value in (headers or {}).items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy", "hf_hub_offline"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
