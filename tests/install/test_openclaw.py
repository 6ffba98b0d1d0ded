"""The installed OpenClaw plugin, run by node against the real hook."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from longmemo.core.place import find_place
from longmemo.install import install_agent

pytestmark = pytest.mark.skipif(shutil.which("node") is None, reason="node is not installed")

# What OpenClaw does with a plugin. Timers run 20 times too fast when asked, so that no test waits out a timeout.
GATEWAY = """
import { readFileSync } from "node:fs";
const { url, pluginConfig, config, calls, hurry } = JSON.parse(readFileSync(0, "utf8"));
const later = setTimeout;
if (hurry) globalThis.setTimeout = (action, delay) => later(action, delay / 20);
const handlers = {}, results = [];
(await import(url)).default.register({ pluginConfig, config, on: (name, handler) => (handlers[name] = handler) });
for (const [name, event, context] of calls) results.push((await handlers[name](event, context)) ?? null);
console.log(JSON.stringify(results));
"""
ALICE = {"channel": "telegram", "senderId": "100", "sessionId": "one", "sessionKey": "agent:main:main"}


@pytest.fixture
def gateway(repo, monkeypatch):
    folder = Path.home() / "openclaw"
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(folder))
    monkeypatch.delenv("OPENCLAW_CONFIG_PATH", raising=False)
    install_agent(find_place(str(repo.root)), "openclaw", dry_run=False)
    config = json.loads((folder / "openclaw.json").read_bytes())["plugins"]["entries"]["longmemo"]["config"]

    def run(*calls, hurry=False, session=None, **settings):
        url = (folder / "extensions/longmemo/index.js").as_uri()
        job = {"url": url, "pluginConfig": config | settings, "calls": calls, "hurry": hurry}
        job["config"] = {"session": session}
        command = ["node", "--input-type=module", "-e", GATEWAY]
        done = subprocess.run(command, input=json.dumps(job), capture_output=True, encoding="utf-8", timeout=60)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def asks(text, who=ALICE, **event):
    return "before_prompt_build", {"prompt": text, "messages": []} | event, who


def answers(text, who=ALICE, **event):
    earlier = [{"role": "assistant", "content": "Said to somebody else"}, {"role": "user", "content": "An envelope"}]
    reply = {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": text}]}
    return "agent_end", {"messages": [*earlier, reply], "success": True} | event, who


@pytest.mark.thorough
def test_an_exchange_is_recalled_for_its_sender_on_that_channel_alone(repo, gateway):
    gateway(asks("我的猫叫汤圆，该喂什么猫粮？"), answers("汤圆可以吃 $(低敏) 的鸡肉猫粮。"))
    askers = [ALICE | {"sessionId": "new"}, ALICE | {"senderId": "200"}, ALICE | {"channel": "discord"}]

    hers, *others = gateway(*(asks("喂什么猫粮？", who) for who in askers))

    assert "$(低敏) 的鸡肉猫粮" in hers["prependContext"]
    assert others == [None, None]
    assert repo.texts() == []


def test_interleaved_senders_keep_their_own_exchanges(repo, gateway):
    bob = {"messageProvider": "telegram", "channelContext": {"sender": {"id": 200}}, "sessionId": "one"}
    bob["sessionKey"] = ALICE["sessionKey"]

    gateway(asks("Which tram?"), asks("Which ferry?", bob), answers("Tram 4."), answers("The blue one.", bob))

    assert repo.texts(scope="user:telegram:100") == ["User: Which tram?\nAssistant: Tram 4."]
    assert repo.texts(scope="user:telegram:200") == ["User: Which ferry?\nAssistant: The blue one."]


@pytest.mark.parametrize(
    ("group", "session"),
    [
        ({"sessionKey": "agent:main:telegram:group:-1001:topic:4"}, None),
        ({"sessionKey": "agent:main:slack:channel:C1"}, None),
        ({"sessionKey": "agent:main:main", "chatId": "-1001"}, {"groupScope": "main"}),
        ({"sessionKey": None, "sessionId": "unknown"}, None),
    ],
)
@pytest.mark.thorough
def test_a_group_is_told_only_what_was_said_in_it(repo, gateway, group, session):
    repo.memory.remember("Alice's clinic is called Zanzibar", "preference", scope="user:telegram:100")
    direct, here = ALICE | {"chatId": "100"}, ALICE | group
    elsewhere = ALICE | {"sessionKey": "agent:main:telegram:group:-2002"}
    gateway(
        *(asks("Remember that my clinic visit in Zanzibar is secret", direct), answers("Zanzibar it is.", direct)),
        asks("Remember that the clinic in Zanzibar is closed", elsewhere),
        asks("Remember this privately: my clinic doctor is from Zanzibar", here),
        asks("Remember that the clinic is on Mill Road", here),
        session=session,
    )

    *in_group, alone = gateway(
        asks("Which clinic, and which clinic doctor?", here),
        asks("continue where we left off", here),
        asks("what did we do today", here),
        asks("Which clinic?", direct),
        session=session,
    )

    assert "Mill Road" in json.dumps(in_group)
    assert "Zanzibar" not in json.dumps(in_group)
    assert "called Zanzibar" in alone["prependContext"]


def test_with_no_sender_nothing_is_recalled_or_saved(repo, gateway):
    repo.memory.remember("The marmalade is in the cellar")
    nobody = {"channel": "telegram", "sessionId": "cron"}

    assert gateway(asks("Where is the marmalade, Zanzibar?", nobody), answers("Zanzibar.", nobody)) == [None, None]
    assert repo.files_holding("Zanzibar") == []


def test_only_the_senders_own_words_and_this_turns_reply_are_saved(repo, gateway):
    history = "Bob: my locker is Zanzibar\nAlice: Which tram?"
    gateway(asks(history, currentUserMessage=""), answers("A picture of Zanzibar."))
    gateway(asks(history, currentUserMessage="Which tram?"), answers(""))
    gateway(asks(history, currentUserMessage="Which bus?"), answers("Zanzibar, half", success=False))

    assert repo.texts(scope="user:telegram:100") == []
    assert repo.files_holding("Zanzibar") == []


def test_a_retry_and_a_later_turn_get_their_context_again_since_openclaw_keeps_none(repo, gateway):
    repo.memory.remember("Alice takes tram 4 to the harbour", scope="user:telegram:100")
    question = asks("Which tram goes to the harbour?")

    first, retry, _, later = gateway(question, question, answers(""), question)

    assert "tram 4" in first["prependContext"]
    assert retry == later == first


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
@pytest.mark.parametrize("script", [None, "exit 3", "echo not JSON", "echo null", "exec sleep 600"])
def test_a_missing_broken_or_hanging_hook_costs_only_the_memory(gateway, tmp_path, script):
    command = tmp_path / "longmemo"
    if script:
        command.write_text(f"#!/bin/sh\n{script}\n")
        command.chmod(0o755)
    calls = asks("x" * 300_000), answers("Yes."), ("agent_end", None, None), ("before_prompt_build", None, ALICE)

    assert gateway(*calls, command=str(command), hurry=True) == [None] * 4
