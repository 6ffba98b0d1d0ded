"""Listening on the loopback address until the process is told to stop."""

import errno
import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import uvicorn

from longmemo.core import files
from longmemo.core.errors import LongMemoError
from longmemo.servers.web.access import Tokens
from longmemo.servers.web.app import api
from longmemo.servers.web.guard import Guard
from longmemo.servers.web.typed_queries import Lenient
from longmemo.servers.web.verbs import Served
from longmemo.store.store import Store

HOST = "127.0.0.1"


class Server:
    """It listens from the moment it is made, so its address may be handed out before `run`."""

    def __init__(self, path: str, port: int, token: str, scope: str | None = None) -> None:
        # Callers' paths start at the repository's root, wherever in it the server was started.
        store = Store.open(Store.open(path).place.root or path)
        memory = Served(store)
        memory.list(limit=1)  # A bad setting or a newer format is reported now, not by the first request.
        app = Guard(api(), memory, Tokens(token, files.read_text(store.path("key")), scope))
        # No access log: a query is as private as a memory.
        config = uvicorn.Config(
            app,
            log_level="error",
            access_log=False,
            lifespan="off",
            http=Lenient,
            ws="none",
            proxy_headers=False,
            server_header=False,
        )
        config.timeout_keep_alive = 75  # Longer than clients keep an idle connection, so that they hang up first.
        config.timeout_graceful_shutdown = 10
        self._server = uvicorn.Server(config)
        self._listener = _listen(port)
        self.url = f"http://{HOST}:{self._listener.getsockname()[1]}"

    def run(self) -> None:
        with self._listener, suppress(KeyboardInterrupt):
            self._server.run([self._listener])

    def stop(self) -> None:
        self._server.should_exit = True


def open_browser(link: str) -> None:
    """Only where there is a screen: elsewhere Python would hand the terminal to a text browser."""
    if sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port), backlog=1024)
    except OSError as error:
        in_use = error.errno == errno.EADDRINUSE
        cause = "is in use, perhaps by another `longmemo serve`" if in_use else "is not open to you"
        fix = "Choose another with --port, or any free one with --port 0."
        raise LongMemoError(f"Port {port} {cause}. {fix}") from None
    # asyncio sets this only on sockets that it made. Without it each reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
