"""The public surface, one promise a line. Run this file to add what the docs newly name to surface.txt."""

import asyncio
import inspect
import json
import os
import re
import tempfile
from contextlib import chdir
from pathlib import Path

import typer.main
from paths import ROOT
from repos import Repo
from typer.testing import CliRunner

import longmemo
from longmemo.cli.app import app
from longmemo.core.config import SETTINGS

SNAPSHOT = Path(__file__).parents[1] / "surface.txt"
CHAT = [{"role": role, "content": "We use Redis for the queue. " * 80} for role in ("user", "assistant") * 3]

# In order, on one store. ID stands for the first memory's id.
COMMANDS = [
    "remember|Charge through Stripe|--kind|decision|--file|README.md",
    *("recall|Stripe|--explain", "list", "show|ID", "why|README.md", "history|ID", "handoff|Stripe"),
    *("state|--task|Refunds|--todo|Check|--blocker|Keys", "profile|stack|Python", "profile", "profile|--history"),
    *("session|start|Refunds", "session|log|milestone|Refunds work", "session|summarize", "session|restore"),
    *("session|list", "session|search|Refunds", "session|memories|--scope|repo"),
    *("record|set|api|Return cents", "record|get|api", "record|list", "record|remove|api"),
    *("compress|chat.json|--max-tokens|1500|--keep-recent|1", "heartbeat|chat.json|--window|1000", "snapshot|list"),
    *("snapshot|restore", "review", "import|rows.jsonl", "export|--output|all.json", "restore|all.json", "export"),
    *("sync|remote.git", "hygiene", "organize|--dry-run", "budget|record|--usd|0.1", "budget", "trust|--yes"),
    *("init", "index", "status", "check", "pause", "resume", "daemon|status", "install|git", "uninstall|git"),
    "forget|ID",
]
# Their keys are data.
MAPS = {"kinds", "scopes", "by_day", "by_provider", "by_purpose", "fields", "operations", "changes", "formats", "terms"}


def python():
    for name in longmemo.__all__:
        yield f"python {name}"
    yield from (f"python Memory.{name}" for name in longmemo.Memory._fields)
    yield from (f"python Hit.{name}" for name in dir(longmemo.Hit) if name[0] != "_" and not hasattr((), name))
    for name, method in inspect.getmembers(longmemo.LongMemo, callable):
        if name[0] != "_":
            yield f"python LongMemo.{name}"
            parameters = [each for each in inspect.signature(method).parameters.values() if each.name != "self"]
            for n, each in enumerate(parameters):
                position = "" if each.kind is each.KEYWORD_ONLY else f" position {n}"
                default = getattr(each.default, "__name__", repr(each.default))
                optional = "" if each.default is each.empty else f" = {default}"
                yield f"python LongMemo.{name} {each.name}{position}{optional}"


def commands(command=None, name="longmemo"):
    command = command or typer.main.get_command(app)
    yield f"command {name}"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    yield from (f"command {name} argument {n}" + " required" * each.required for n, each in enumerate(arguments))
    for each in command.params:
        for flag in (*each.opts, *each.secondary_opts) if each not in arguments else ():
            yield f"command {name} {flag}" + " required" * each.required
    for inner, below in getattr(command, "commands", {}).items():
        yield from commands(below, f"{name} {inner}")


def routes():
    from longmemo.servers.web.app import api

    schema = api().openapi()
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            yield f"route {method.upper()} {path}"
            for each in operation.get("parameters", ()):
                yield f"route {method.upper()} {path} {each['name']}" + " required" * each["required"]
    for shape in schema["components"]["schemas"].values():
        yield from (f"field {key}" for key in shape.get("properties", ()))


def tools(root):
    from longmemo.servers.mcp_server import build

    for tool in asyncio.run(build(str(root)).list_tools()):
        yield f"tool {tool.name}"
        required = tool.input_schema.get("required", ())
        yield from (
            f"tool {tool.name} {key}" + " required" * (key in required) for key in tool.input_schema["properties"]
        )


def settings():
    for key, setting in SETTINGS.items():
        yield f"setting {key}"
        yield from (f"setting {key} {choice}" for choice in setting.choices)


def replies(repo):
    repo.git("init", "-q", "--bare", "remote.git")
    repo.write({"chat.json": json.dumps(CHAT), "rows.jsonl": '{"text": "Deploys run on Tuesdays"}'})
    first = None
    for command in COMMANDS:
        words = [first if word == "ID" else word for word in command.split("|")]
        with chdir(repo.root):
            done = CliRunner().invoke(app, [*words, "--json"], catch_exceptions=False)
        assert done.exit_code == 0, (command, done.output)
        reply = json.loads(done.stdout)
        first = first or reply["id"]
        name = " ".join(words[: 2 if words[0] in ("session", "record", "snapshot", "daemon") else 1])
        yield from (f"json {name} {key}" for key in _keys(reply, ""))


def _keys(value, path):
    if isinstance(value, list):
        yield from (key for item in value for key in _keys(item, path + "[]"))
    elif isinstance(value, dict) and path != "" and value.keys() >= set(longmemo.Memory._fields):
        yield f"{path} is a memory"
        yield from _keys({key: value[key] for key in value.keys() - {*longmemo.Memory._fields, "type"}}, path)
    elif isinstance(value, dict):
        is_map = path.rpartition(".")[2] in MAPS
        for key, inner in value.items():
            below = f"{path}.{'*' if is_map or re.match(r'[0-9]', key) else key}"
            yield below
            yield from _keys(inner, below)


def surface(repo):
    return {*python(), *commands(), *routes(), *tools(repo.root), *settings(), *replies(repo)}


def documented(lines, docs):
    """Those whose names all stand in the docs. Nothing else is promised."""
    words = set(re.findall(r"\w+", docs))

    def names(line):
        return re.findall(r"\w+", re.sub(r"^\w+| position .*| = .*| is a memory| argument \d| required$", "", line))

    return {line for line in lines if words.issuperset(names(line))}


def released():
    return set(SNAPSHOT.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(LONGMEMO_HOME=folder, LONGMEMO_DAEMON="0", LONGMEMO_MODEL="off")
        docs = "\n".join(path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
        lines = released() | documented(surface(Repo.create(Path(folder, "project"))), docs)
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(lines)), encoding="utf-8", newline="\n")
