"""Which commits have been reverted, and not brought back since."""

import re
from typing import Any

from longmemo.branches.ties import Tied, seconds
from longmemo.core.events import is_object_id
from longmemo.git.history import History

Revert = list[Any]  # Its id, its time, and the commits that it undoes. It is stored as JSON.


def find(history: History, known: list[Revert], tips: dict[str, str], seen: dict[str, str]) -> list[Revert]:
    """Those that were known and the new ones, oldest first."""
    found, ids = list(known), {revert[0] for revert in known}
    new = set(tips.values()) - set(seen.values())
    options = ("--reverse", "--topo-order", "--fixed-strings", "--grep=This reverts")
    for commit in history.log(new, seen.values(), *options):
        named = re.findall(r"This reverts(?:\s+commit)?\s+([0-9a-f]{7,64})\b", commit.message)
        whole = [name if is_object_id(name) else history.resolve(f"{name}^{{commit}}") or name for name in named]
        merges = [each for each in history.known(whole).values() if len(each.parents) > 1]
        merged = [each.id for merge in merges for each in history.log(merge.parents[1:], merge.parents[:1])]
        if commit.id not in ids:
            found.append([commit.id, commit.committed, whole + merged])
    return found


def in_force(history: History, reverts: list[Revert], tip: str) -> dict[str, Revert]:
    """By the commit that is undone, as seen from `tip`."""
    undone: dict[str, Revert] = {}
    here = history.reached((revert[0] for revert in reverts), [tip])
    for revert in reversed(reverts):
        if revert[0] in here and revert[0] not in undone:
            undone |= dict.fromkeys(revert[2], revert)
    return undone


def of(history: History, tied: Tied, undone: dict[str, Revert]) -> str | None:
    """The commit that reverted a memory's work, unless someone has kept the memory since."""
    own = tied.commits or [tie.commit for tie in tied.ties]
    revert = next((undone[commit] for commit in own if commit in undone), None)
    if revert is None or revert[0] in own:
        return None
    if any(seconds(body["time"]) > revert[1] or history.reached(revert[:1], [body["commit"]]) for body in tied.keeps):
        return None
    return str(revert[0])
