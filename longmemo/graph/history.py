"""The past of a memory, or of something that memories speak of."""

import re
import sqlite3

from longmemo.core.charsets import clean
from longmemo.core.errors import UsageError
from longmemo.core.memory import Memory, checked_scope
from longmemo.store import index, memories
from longmemo.store.lookup import locate
from longmemo.store.memories import Selection, UnknownMemoryError
from longmemo.store.store import Store
from longmemo.text import names

_ID = re.compile(r"[0-9a-fA-F]{4,40}")
_SURELY_AN_ID = 8  # Shorter runs of these characters are also words and years.


def history(store: Store, subject: str, scope: str | None) -> list[Memory]:
    """Oldest first, with the superseded and without the forgotten."""
    subject = clean(subject).strip()
    if not subject.removeprefix("entity:").removeprefix("file:").strip():
        raise UsageError("There is nothing to look up. Give a memory's id, a name or a file.")
    unknown = None
    if _ID.fullmatch(subject):
        try:
            home, memory = locate(store, subject, scope)
            return _in_order(home, memory.scope, _versions(home.db, memory.id))
        except UnknownMemoryError as error:
            unknown = error
    name = subject.removeprefix("entity:").removeprefix("file:").strip()
    path = names.file_node(store.place.relative(name))
    found = [
        memory
        for each, selection in store.reach(Selection(checked_scope(scope or store.scope)))
        for memory in _about(each, selection.scope, name, path)
    ]
    if unknown and not found and len(subject) >= _SURELY_AN_ID:
        raise unknown
    return sorted(found, key=lambda memory: memory.at)


def _versions(db: sqlite3.Connection, memory_id: str) -> list[int]:
    """All that supersession joins to it, rivals included. A forgotten version still joins its neighbours."""
    rows = db.execute(
        """WITH RECURSIVE chain (id) AS (
               SELECT ?
               UNION SELECT m.id FROM chain JOIN ends e ON e.successor = chain.id JOIN memories m ON m.seq = e.memory
               UNION SELECT e.successor FROM chain JOIN memories m ON m.id = chain.id JOIN ends e ON e.memory = m.seq)
           SELECT seq FROM chain JOIN memories USING (id)""",
        (memory_id,),
    )
    return [seq for (seq,) in rows]


def _about(store: Store, scope: str, name: str, path: str) -> list[Memory]:
    db = store.db
    tied = {seq for (seq,) in db.execute("SELECT memory FROM mentions WHERE scope = ? AND node = ?", (scope, path))}
    for (target,) in db.execute("SELECT target FROM marks WHERE other = ? AND scope = ?", (path, scope)).fetchall():
        for head in index.twins(db, target)[:1]:
            tied.update(db.execute("SELECT seq FROM memories WHERE id = ?", (head,)).fetchone())

    # The index knows only names that look like names; "redis" and "缓存" have to be found in the text.
    spelt = _as_whole_words(name)
    sure = max(re.findall(r"[a-z0-9]+|[\u4e00-\u9fff]+", name.lower()), key=len, default="")
    rows = db.execute(
        """SELECT seq, json_extract(body, '$.text'), json_extract(body, '$.why'), json_extract(body, '$.title'),
                  json_extract(body, '$.tags'), json_extract(body, '$.files')
           FROM memories WHERE scope = ? AND instr(lower(body), ?)""",
        (scope, sure),
    )
    tied.update(seq for seq, *texts in rows if any(text and spelt.search(text) for text in texts))
    return _in_order(store, scope, list(tied))


def _as_whole_words(name: str) -> re.Pattern[str]:
    """Chinese has no spaces, so only Latin letters and digits continue a word."""
    letter = "[0-9a-zà-öø-ɏ]"
    before = f"(?<!{letter})" if re.match(letter, name[0], re.IGNORECASE) else ""
    after = f"(?!{letter}|\\+\\+)" if re.match(letter, name[-1], re.IGNORECASE) else ""
    return re.compile(before + r"\s+".join(map(re.escape, name.split())) + after, re.IGNORECASE)


def _in_order(store: Store, scope: str, seqs: list[int]) -> list[Memory]:
    rows = store.db.execute(
        """SELECT m.seq FROM json_each(?) j CROSS JOIN memories m ON m.seq = j.value
           WHERE m.scope = ? AND NOT m.hidden ORDER BY m.at, m.clock, m.id""",
        (str(seqs), scope),
    )
    ordered = [seq for (seq,) in rows]
    loaded = memories.load(store.db, ordered, store.place.branch())
    return [loaded[seq] for seq in ordered]
