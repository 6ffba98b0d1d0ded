"""One conversation, written as each API and each client would, and each API's rules for a valid list.

A step is ("user", text), ("assistant", text) or ("tools", [(name, arguments, output, failed), ...]).
"""

import json
from datetime import UTC, datetime, timedelta

APIS = ("openai", "anthropic", "responses", "gemini")
CLIENTS = {"claude-code": "anthropic", "codex": "responses", "gemini-cli": "gemini"}
START = datetime(2026, 3, 2, 9, tzinfo=UTC)
CWD = "/home/dev/project"


def run(command, output="ok", failed=False):
    return ("tools", [("Bash", {"command": command}, output, failed)])


def edit(path):
    return ("tools", [("Edit", {"file_path": path, "old_string": "a", "new_string": "b"}, "Updated.", False)])


def todos(**steps):
    listed = [{"content": text.replace("_", " "), "status": status} for text, status in steps.items()]
    return ("tools", [("TodoWrite", {"todos": listed}, "Todos have been modified.", False)])


def messages(api, steps, first=0):
    return [wire for number, step in enumerate(steps, first) for wire in _wires(api, number, *step)]


def _wires(api, number, kind, held):
    if kind != "tools":
        if api == "gemini":
            return [{"role": "model" if kind == "assistant" else "user", "parts": [{"text": held}]}]
        if api == "responses":
            block = {"type": "output_text" if kind == "assistant" else "input_text", "text": held}
            return [{"type": "message", "role": kind, "content": [block]}]
        return [{"role": kind, "content": held}]
    asked, answered = [], []
    for place, (name, given, output, failed) in enumerate(held):
        id, function = f"call_{number}_{place}", {"name": name, "arguments": json.dumps(given)}
        coded = f"Exit code: {int(failed)}\n{output}" if "command" in given else output
        call, result = {
            "openai": (
                {"id": id, "type": "function", "function": function},
                {"role": "tool", "tool_call_id": id, "content": coded},
            ),
            "anthropic": (
                {"type": "tool_use", "id": id, "name": name, "input": given},
                {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed},
            ),
            "responses": (
                {"type": "function_call", "call_id": id, **function},
                {"type": "function_call_output", "call_id": id, "output": coded},
            ),
            "gemini": (
                {"functionCall": {"id": id, "name": name, "args": given}},
                {"functionResponse": {"id": id, "name": name, "response": {"output": coded}}},
            ),
        }[api]
        asked.append(call)
        answered.append(result)
    return {
        "openai": [{"role": "assistant", "content": None, "tool_calls": asked}, *answered],
        "anthropic": [{"role": "assistant", "content": asked}, {"role": "user", "content": answered}],
        "responses": [{"type": "reasoning", "summary": [], "encrypted_content": "gAAAA"}, *asked, *answered],
        "gemini": [{"role": "model", "parts": asked}, {"role": "user", "parts": answered}],
    }[api]


def records(client, steps):
    found = {
        "claude-code": [{"type": "file-history-snapshot", "snapshot": {}}],
        "codex": [{"type": "session_meta", "payload": {"id": "s1", "cwd": CWD, "source": "cli"}}],
        "gemini-cli": [{"sessionId": "s1", "projectHash": "ab12", "kind": "main"}],
    }[client]
    for number, (kind, held) in enumerate(steps):
        time = {"timestamp": (START + timedelta(minutes=number)).isoformat().replace("+00:00", ".000Z")}
        wires = _wires(CLIENTS[client], number, kind, held)
        if client == "codex":
            found += [{"type": "response_item", "payload": wire, **time} for wire in wires]
        elif client == "gemini-cli":
            own = {"id": f"m{number}", "type": "user" if kind == "user" else "gemini", **time}
            found.append(own | {"content": "" if kind == "tools" else wires[0]["parts"]})
            if kind == "tools":
                pairs = zip(wires[0]["parts"], wires[1]["parts"], strict=True)
                found.append(found[-1] | {"toolCalls": [one["functionCall"] | {"result": [two]} for one, two in pairs]})
            found.append({"$set": {"lastUpdated": time["timestamp"]}})
        else:
            for wire in wires:
                for content in [[block] for block in wire["content"]] if kind == "tools" else [wire["content"]]:
                    message = wire | {"content": content} | ({"id": f"m{number}"} if wire["role"] != "user" else {})
                    links = {"uuid": f"u{len(found)}", "parentUuid": found[-1].get("uuid")}
                    found.append(
                        {"type": wire["role"], "message": message, "sessionId": "s1", "cwd": CWD} | links | time
                    )
    return found


def lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values).encode()


def assert_valid(api, wires):
    """Each result answers an open call, and each call is answered before anything else is said."""
    waiting = []
    for wire, following in zip(wires, [*wires[1:], {}], strict=False):
        blocks = wire.get("parts") or (wire["content"] if isinstance(wire.get("content"), list) else [])
        calls = [call["id"] for call in wire.get("tool_calls", ())]
        calls += [block["id"] for block in blocks if block.get("type") == "tool_use"]
        calls += [block["functionCall"]["id"] for block in blocks if "functionCall" in block]
        results = [block["tool_use_id"] for block in blocks if "tool_use_id" in block]
        results += [block["functionResponse"]["id"] for block in blocks if "functionResponse" in block]
        results += [wire["tool_call_id"]] if "tool_call_id" in wire else []
        if "call_id" in wire:
            (results if wire["type"].endswith("_output") else calls).append(wire["call_id"])
        if results:
            assert set(results) <= set(waiting)
            waiting = [id for id in waiting if id not in results]
            assert not waiting or api in ("openai", "responses")
        else:
            assert not waiting or (api == "responses" and calls)
        waiting += calls
        assert wire.get("type") != "reasoning" or following.get("type") == "function_call"
        assert ("parts" in wire) == (api == "gemini")
        assert wire.get("content") != "" or results
    assert not waiting
