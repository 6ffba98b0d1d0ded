"""A real server on a free loopback port, and a client for it."""

import threading
from contextlib import contextmanager

import requests

from longmemo.servers.web.listener import Server

TOKEN = "main-token"


class Client:
    def __init__(self, url, token=TOKEN):
        self.url, self.token = url, token

    def send(self, method, path, headers=None, **arguments):
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        with requests.Session() as session:
            session.trust_env = False  # No proxy may stand between.
            return session.request(method, self.url + path, headers=bearer | (headers or {}), timeout=120, **arguments)

    def call(self, method, path, body=None, status=None, **params):
        """The reply's JSON, which must come with `status`, or else with success."""
        reply = self.send(method, path, json=body, params=params)
        assert reply.status_code in ((status,) if status else (200, 201)), reply.text
        return reply.json()

    def get(self, path, **params):
        return self.call("GET", path, **params)

    def post(self, path, status=None, **body):
        return self.call("POST", path, body, status)

    def confined_to(self, scope):
        return Client(self.url, self.post("/v1/tokens", scope=scope)["token"])


@contextmanager
def serving(root, token=TOKEN, scope=None):
    server = Server(str(root), 0, token, scope)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield Client(server.url, token)
    finally:
        server.stop()
        thread.join()
