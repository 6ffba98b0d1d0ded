"""A day's use of every door, in the current repository. Run as a program, it prints the ports that it used itself."""

import json
import os
import subprocess
import sys
from urllib.parse import urlsplit

import requests
from repos import Repo


def ask_mcp(repo, tool, **arguments):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([repo.script, "mcp"], cwd=repo.root, **pipes) as server:
        for message in messages:
            server.stdin.write(json.dumps({"jsonrpc": "2.0"} | message, ensure_ascii=False).encode() + b"\n")
            server.stdin.flush()
            reply = json.loads(server.stdout.readline()) if "id" in message else None
    return reply["result"]["content"][0]["text"]


def ask_server(repo, path, **params):
    """The server's address, and its reply."""
    command = [repo.script, "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=repo.root, stdout=subprocess.PIPE) as server:
        try:
            started = json.loads(server.stdout.readline())
            bearer, direct = {"Authorization": f"Bearer {started['token']}"}, {"no_proxy": "127.0.0.1"}
            reply = requests.get(started["url"] + path, params, headers=bearer, proxies=direct, timeout=120)
            return started["url"], reply.json()
        finally:
            server.terminate()


def main():
    from chat_service import ChatService

    repo = Repo(os.getcwd())
    repo.longmemo("init")
    repo.longmemo("remember", "Charge through Stripe", "--kind", "decision")
    repo.prompt("the staging box sits behind the office VPN")
    with ChatService() as model:
        model.needs_key = False
        repo.configure({"extraction": {"provider": "mem0", "apiBase": f"{model.url}/v1", "model": "small"}})
        repo.longmemo("trust", "--yes")
        repo.longmemo("index")
        assert model.asked("mem0")
    repo.configure({})
    assert repo.json("status")["vectors"]["on"]
    assert "Stripe" in repo.longmemo("recall", "payments", "--channels", "vector", "--min-score", "0").stdout
    for command in (["handoff", "Stripe"], ["hygiene"], ["export"], ["graph", "export"], ["check"]):
        repo.longmemo(*command)
    assert "Stripe" in ask_mcp(repo, "memory_recall", query="Stripe")
    url, found = ask_server(repo, "/v1/recall", query="Stripe")
    assert found["results"]
    json.dump([model.server_port, urlsplit(url).port], sys.stdout)


if __name__ == "__main__":
    main()
