"""What a stored fixture is made of, and what must be seen in it."""

import json

PASSPHRASE = "a stored backup"
VIEWS = ("memory-config.json", "SESSION-STATE.md", "MEMORY.md", "memory")


def history(memory):
    """What a copy keeps."""
    current = memory.list() + memory.list(scope="user:lin")
    return {
        "memories": {each.text: each.to_json() for each in current if each.text != "Held by the budget"},
        "history": [each.text for each in memory.history(memory.recall("PostgreSQL")[0].id)],
        "state": memory.state(),
        "profile": memory.profile()["fields"]["stack"],
        "edges": sorted(edge for edge in memory.graph().edges if edge[2] == "depends_on"),
    }


def observe(memory):
    local = {
        "sessions": memory.sessions(),
        "prompts": [hit.text for hit in memory.recall("pelican", sources="sessions")],
        "snapshots": memory.snapshots(),
        "snapshot": memory.restore_snapshot(),
        "month_usd": memory.budget()["month_usd"],
        "review": {each.text: sorted(reasons) for each, reasons in memory.review()},
    }
    return json.loads(json.dumps({"history": history(memory), "local": local}))


def as_in(expected, found):
    """`found`, less the keys that were added since `expected` was stored."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: as_in(expected[key], found[key]) for key in expected if key in found}
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        return [as_in(*pair) for pair in zip(expected, found, strict=True)]
    return found
