"""The base of every stand-in for a paid service: it checks the key, bills, and misbehaves on request."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

KEY = "plain-words-that-open-the-stand-in"


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: Any
    body: Any
    time: float


class StandIn(ThreadingHTTPServer):
    """Give it `answer`. Each request takes the next of `faults`, or else `always`.

    A fault is a status, a (status, headers) or (status, headers, document) tuple, "stall", "truncated" or "empty".
    With the last three the work is done and billed, and only the reply is lost.
    """

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.faults, self.always = [], [], None
        self.billed = 0  # nanodollars
        self.lock, self.closing, self.stalled = threading.RLock(), threading.Event(), threading.Event()

    def answer(self, request):
        """A document, or (status, document). It runs under the lock, and adds to `billed`."""
        raise NotImplementedError

    def is_authorized(self, request):
        return request.headers.get("Authorization") == f"Bearer {KEY}"

    def is_exempt(self, request):
        """True for a request that takes no fault and is not recorded, such as an SDK's ping."""
        return False

    def error(self, status, request):
        return {"error": {"message": f"Failed for {request.headers.get('Authorization')}", "code": status}}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, address, fault = self.server, urlsplit(self.path), None
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        query = dict(parse_qsl(address.query))
        request = Request(self.command, address.path, query, self.headers, body, time.monotonic())
        with server.lock:
            if not server.is_exempt(request):
                server.requests.append(request)
                fault = server.faults.pop(0) if server.faults else server.always
            fault = fault if server.is_authorized(request) else 401
            fault = (fault, {}) if isinstance(fault, int) else fault
            if isinstance(fault, tuple):
                status, headers, document = (*fault, server.error(fault[0], request))[:3]
            else:
                answer, headers = server.answer(request), {}
                status, document = answer if isinstance(answer, tuple) else (200, answer)
        if fault == "stall":
            server.stalled.set()
            server.closing.wait()
            return
        content = b"" if fault == "empty" else json.dumps(document).encode()
        with suppress(OSError):
            self.send_response(status)
            for name, value in ({"Content-Type": "application/json", "Content-Length": len(content)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if fault == "truncated" else content)

    do_GET = do_PUT = do_PATCH = do_DELETE = do_POST

    def log_message(self, *_):
        pass
