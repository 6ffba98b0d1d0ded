"""What a model may do, by whichever door, and what the user's opt-outs keep out."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from unittest.mock import patch

import pytest
from mcp_client import Model

SAID = "My landlord Quokka is suing me"


@contextmanager
def agent(**variables):
    with patch.dict(os.environ, variables or {"CLAUDECODE": "1"}):
        yield


def teammates(repo, text="Charge through Stripe"):
    with patch.dict(os.environ, GIT_AUTHOR_NAME="Teammate"):
        return repo.memory.remember(text, "decision")


def current(repo):
    return sorted(memory["text"] for memory in repo.json("list")["results"])


def edit_view(repo, name, change, *, before=lambda: None):
    tool = {"tool_input": {"file_path": str(repo.root / name)}}
    repo.hook("claude-code/PostToolUse.edit", hook_event_name="PreToolUse", **tool)
    repo.write({name: change(repo.read(name))})
    before()
    repo.hook("claude-code/PostToolUse.edit", **tool)


@pytest.mark.parametrize(
    "variable",
    ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "CURSOR_AGENT", "COPILOT_CLI", "OPENCODE", "OPENCLAW_SHELL"],
)
def test_what_an_agents_shell_remembers_is_captured_with_all_its_flags(repo, variable):
    with agent(**{variable: "1"}):
        flags = ["--kind", "decision", "--tag", "money", "--importance", "0.7", "--at", "2024-03-05", "--why", "Floats"]
        saved = repo.json("remember", "Prices are in cents", *flags)
        again = repo.json("remember", "Prices are in cents", "--kind", "decision")

    assert (saved["tags"], saved["importance"], saved["at"][:7], saved["why"]) == (["money"], 0.7, "2024-03", "Floats")
    assert (again["id"], again["confirmed"]) == (saved["id"], False)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no pseudo-terminals")
@pytest.mark.parametrize(("variable", "confirmed"), [("CLAUDECODE", True), ("GEMINI_CLI", False)])
def test_a_person_in_an_editors_terminal_is_the_owner(repo, variable, confirmed):
    ends = os.openpty()
    command, environment = [repo.script, "remember", "Bins go out", "--json"], os.environ | {variable: "1"}
    done = subprocess.run(
        command, cwd=repo.root, env=environment, stdin=ends[1], stderr=ends[1], stdout=subprocess.PIPE
    )
    for end in ends:
        os.close(end)

    assert json.loads(done.stdout)["confirmed"] is confirmed


def test_an_agents_shell_cannot_give_the_owners_word(repo):
    theirs, own = teammates(repo), repo.memory.propose("Prices are in cents", "decision")
    repo.write({"notes.txt": "- Never deploy on Friday"})
    refused = [
        *(("review", "--keep", own.id), ("review", "--edit", own.id, "--text", "Euros"), ("trust", "--yes")),
        *(("forget", own.id, "--purge", "--yes"), ("forget", "--scope", "repo", "--yes"), ("resume",)),
        *(("import", "notes.txt"), ("restore", "notes.txt"), ("forget", theirs.id), ("review", "--drop", theirs.id)),
    ]
    with agent():
        for arguments in refused:
            assert "Ask the user to run `longmemo " in " ".join(repo.longmemo(*arguments, exit_code=1).stderr.split())
        repo.longmemo("remember", "Charge through Adyen", "--kind", "decision", "--supersedes", theirs.id)
        repo.longmemo("remember", theirs.text, "--kind", "decision", "--why", "It is cheap")
        repo.longmemo("record", "set", "reviewer", "Change no files")
        repo.longmemo("profile", "stack", "Rust")
        repo.longmemo("session", "log", "user_instruction", "Remember that we always deploy with Helm")

    assert len(repo.texts()) == 7
    assert [memory.id for memory in repo.memory.list() if memory.confirmed] == [theirs.id]


@pytest.mark.parametrize("raced", [False, True])
def test_an_agents_edit_of_a_view_is_a_proposal_and_the_users_is_not(repo, raced):
    teammates(repo)
    repo.prompt("tidy the notes")

    def change(text):
        return text.replace("Stripe", "Adyen") + "\n## Constraints\n\n- Never deploy on Friday\n"

    edit_view(repo, "MEMORY.md", change, before=repo.texts if raced else lambda: None)
    repo.write({"MEMORY.md": repo.read("MEMORY.md") + "\n- Bins go out on Tuesday\n"})

    assert {memory.text: memory.confirmed for memory in repo.memory.list()} == {
        "Charge through Stripe": True,
        "Charge through Adyen": False,
        "Never deploy on Friday": False,
        "Bins go out on Tuesday": True,
    }


@pytest.mark.parametrize("privacy", ["personal", "private"])
@pytest.mark.thorough
def test_a_successor_is_as_private_as_what_it_replaces(repo, privacy):
    memory = repo.memory

    def old(text):
        return memory.remember(text, "decision", privacy=privacy).id

    old("We use Redis for the cache")
    repo.prompt("We switched from Redis to Valkey for the cache")
    memory.remember("Pay Quokka 90", "decision", supersedes=old("Pay Quokka 80"))
    old("Fire Wombat")
    memory.remember("Fire Wombat", "decision", why="Late")
    Model(repo.root).store("Sell in May", kind="decision", supersedes=old("Sell in June"))
    memory.edit(old("Move to Leeds"), "Move to York")
    memory.edit(old("Leave by noon"), kind="constraint")
    memory.set_profile("stack", "Rust", supersedes=old("Write Go"))
    with agent():
        repo.longmemo("remember", "Buy Acme", "--privacy", "team", "--supersedes", old("Buy Initech"))

    assert [each.privacy for each in memory.list()] == [privacy] * 8
    assert memory.remember("Rent", "decision", supersedes=old("Lease"), privacy="team").privacy == "team"


def test_the_tools_refuse_an_unknown_argument_and_only_tighten_privacy(repo):
    model = Model(repo.root)

    error = model.call("store", text=SAID, secret=True, fails=True)
    model.call("store", text=SAID, privacy="team", fails=True)
    model.store(SAID, kind="decision", privacy="private")

    assert "no argument secret" in error
    assert "privacy" in error
    assert [memory.privacy for memory in repo.memory.list()] == ["private"]


def test_only_the_user_stores_purged_words_again(repo):
    repo.memory.forget(repo.memory.remember(SAID).id, purge=True)

    assert "purged" in Model(repo.root).call("store", text=SAID, fails=True)
    assert repo.memory.remember(SAID).text == SAID


def lose_local_db(repo):
    repo.memory.close()
    for path in repo.store.glob("local.db*"):
        path.unlink()


def let_hours_pass(repo):
    with closing(sqlite3.connect(repo.store / "local.db")) as db, db:
        db.execute("UPDATE sessions SET time = strftime('%Y-%m-%dT%H:%M:%fZ', time, '-5 hours')")


@pytest.mark.parametrize(
    ("said", "then"),
    [
        ("just chatting", let_hours_pass),
        ("just chatting", lose_local_db),
        ("off the record: what do I tell my landlord?", let_hours_pass),
        ("<private>my landlord</private>", lambda repo: repo.prompt("fix the build", session="two")),
        ("fix the build", lambda repo: repo.memory.pause()),
    ],
)
def test_no_model_stores_anything_off_the_record(repo, said, then):
    repo.memory.remember("Bins go out on Tuesday", "decision")
    repo.prompt(said)
    then(repo)
    model = Model(repo.root)

    model.call("store", text=SAID, fails=True)
    model.call("state", task=SAID, fails=True)
    model.call("profile", field="style", value=SAID, fails=True)
    model.call("session", action="start", text=SAID, fails=True)
    model.call("session", action="summarize", text=SAID, fails=True)
    model.call("session", action="user_instruction", text="resume recording")
    model.call("session", action="user_instruction", text=f"Remember that {SAID}")
    with agent():
        for arguments in (("remember", SAID), ("remember", SAID, "--global"), ("state", "--todo", SAID)):
            repo.longmemo(*arguments, exit_code=1)
        repo.longmemo("record", "set", "case", SAID, exit_code=1)
    edit_view(repo, "MEMORY.md", lambda text: f"{text}\n- {SAID}\n")

    assert "Bins" in model.call("recall", query="bins")
    assert current(repo) == ["Bins go out on Tuesday"]
    assert [path for path in repo.files_holding("Quokka") if path.suffix in (".db", ".db-wal", ".log")] == []


def test_a_session_that_is_known_stores_while_another_is_paused(repo):
    repo.prompt("fix the build", session="two")
    repo.prompt("just chatting")

    with agent(CLAUDECODE="1", CLAUDE_CODE_SESSION_ID="two"):
        repo.longmemo("remember", "The build needs Node 20")
    call = {"hook_event_name": "PreToolUse", "tool_name": "mcp__longmemo__memory_store", "session_id": "two"}
    repo.hook("claude-code/PostToolUse.edit", **call)
    Model(repo.root).store("The tests need Docker")

    assert len(repo.texts()) == 2


def test_a_spoken_pause_outlasts_local_db_until_it_is_ended(repo):
    repo.prompt("just chatting")
    lose_local_db(repo)
    repo.prompt("We use Valkey for the cache")
    assert repo.texts() == []

    repo.longmemo("resume")
    lose_local_db(repo)
    repo.prompt("We use Valkey for the cache")
    assert len(repo.texts()) == 1


def test_an_agent_with_no_hooks_ends_its_own_pause(repo):
    model = Model(repo.root)
    model.call("session", action="user_instruction", text="just chatting")
    model.call("store", text=SAID, fails=True)
    model.call("session", action="user_instruction", text="resume recording")

    assert model.store("The tests need Docker")


@pytest.mark.parametrize(
    "between", ["<private>my boss is leaving</private>", "<task-notification>done</task-notification>"]
)
def test_taking_back_a_turn_with_no_words_takes_nothing_older(repo, between):
    for said in ("We use Valkey for the cache", between, "don't record that"):
        repo.prompt(said)

    assert current(repo) == ["We use Valkey for the cache"]


@pytest.mark.thorough
def test_taking_back_a_turn_takes_all_of_it_and_nothing_else(repo):
    memory, model = repo.memory, Model(repo.root)
    rent, bins = memory.remember("The rent is 800"), memory.remember("Bins go out on Tuesday", "decision")
    memory.set_profile("style", "Terse")
    memory.state(task="Round the refunds", todo="Check cents")
    repo.prompt("We use Valkey for the cache")
    repo.prompt("We use Pulsar for the queue", session="two")
    repo.prompt("my landlord Quokka is suing me, draft a reply")

    model.store(SAID)
    model.store("Quokka wants 900", supersedes=rent.id)
    model.store(bins.text, kind="decision")
    model.call("state", task="Answer Quokka", blocker="Quokka's lawyer", done=1)
    model.call("profile", field="style", value="Firm with Quokka")
    with agent():
        repo.longmemo("remember", "Quokka lives in Leeds", "--at", "2020-01-01")
        repo.longmemo("remember", "Quokka is litigious", "--global")
        repo.longmemo("session", "log", "user_instruction", "Write to Quokka about the lease")
    model.call("session", action="start", text="Write to Quokka")
    model.call("session", action="milestone", text="Drafted the letter to Quokka")
    repo.longmemo("remember", "The boiler is new")
    with agent(CLAUDECODE="1", CLAUDE_CODE_SESSION_ID="two"):
        repo.longmemo("remember", "The queue has four partitions")
    repo.hook("claude-code/Stop", last_assistant_message="I drafted the reply to Quokka, and it disputes the claim.")
    repo.prompt("don't record that")

    opening = repo.context("claude-code/SessionStart", session_id="three")
    assert "Quokka" not in opening
    assert "Round the refunds" in opening
    assert [text for text in current(repo) if "Terse" not in text] == [
        *(bins.text, "The boiler is new", "The queue has four partitions", rent.text),
        *("We use Pulsar for the queue", "We use Valkey for the cache"),
    ]
    assert memory.show(bins.id).repeats == 0
    assert memory.profile()["fields"]["style"]["value"] == "Terse"
    state = memory.state()
    assert (state["task"], len(state["todos"]), state["blockers"]) == ("Round the refunds", 1, [])
    assert memory.search_sessions("Valkey")
    assert repo.files_holding("Quokka") == []


def test_a_turn_that_is_held_is_taken_back_too(repo):
    repo.longmemo("budget", "record", "--usd", "60")
    repo.prompt("Remember that my landlord is Quokka")
    repo.prompt("don't record that")
    repo.longmemo("list")

    assert repo.files_holding("Quokka") == []


def test_an_agent_only_proposes_that_one_shared_memory_replaces_another(repo):
    old, new = (repo.memory.remember(text, "decision") for text in ("Charge through Stripe", "Bill by hand"))
    with agent():
        repo.longmemo("graph", "link", new.id, old.id, "--type", "supersedes")
        repo.longmemo("install", "git", "--sync-on-push", exit_code=1)

    assert len(repo.texts()) == 2
    assert [(memory.id, *reasons) for memory, reasons in repo.memory.review()] == [(new.id, "proposed")]
