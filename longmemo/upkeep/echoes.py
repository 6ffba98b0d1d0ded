"""The other memories that say what a forgotten or purged one said."""

import json
from typing import NamedTuple

from longmemo.core import times
from longmemo.core.events import Event
from longmemo.core.traces import Traces, text_of
from longmemo.core.wording import wording
from longmemo.store import index, memories, tombstones
from longmemo.store.store import Store
from longmemo.upkeep.provenance import Retellings, by_scope

_FROM_TRAILER = "json_extract(m.body, '$.source') = 'trailer'"


class Echoes(NamedTuple):
    going: list[str]
    current: list[str]  # Memories in their own right that have the same words. Only their owner's word purges them.


def echoes(store: Store, victims: list[Event]) -> Echoes:
    """Twins, ended versions with the same words, copies of a task, and captured replies and summaries of it."""
    from longmemo.capture.extraction.summaries import summaries_of

    db, going, current = store.db, set[str](), set[str]()
    for scope, among in by_scope(victims).items():
        wordings = {_words(text_of(victim)) for victim in among} - {""}
        going |= {twin for victim in among for twin in index.twins(db, victim.id)}
        going |= {merged for victim in among for merged in memories.merged_with(db, victim.id)}
        going.update(summaries_of(store, among))
        quoted = Traces(map(text_of, among), whole=True)
        retold = Retellings(store.local.db, among)
        for memory_id, text, source, ended, overheard, session, recorded in db.execute(
            """SELECT id, json_extract(body, '$.text'), json_extract(body, '$.source'),
                      hidden OR EXISTS (SELECT 1 FROM ends WHERE memory = seq AND branch IS NULL),
                      kind = 'episode' AND NOT confirmed, session, recorded FROM memories WHERE scope = ?""",
            (scope,),
        ):
            retells = retold.in_summary if source == "summary" else retold.in_reply
            if overheard and (quoted.within(text) or retells(session, recorded, text)):
                going.add(memory_id)
            elif _words(text) in wordings:
                (going if ended else current).add(memory_id)
        tasks = {_words(text_of(victim)) for victim in among if victim.type == "state"}
        items = db.execute("SELECT id, text FROM state WHERE scope = ?", (scope,))
        going |= {item_id for item_id, text in items if _words(text) in tasks}
    known = {victim.id for victim in victims}
    # A folded twin is hidden, but has not ended: it shares the fate of the one that stands for it.
    going -= {twin for memory_id in current - going for twin in index.twins(db, memory_id)}
    return Echoes(sorted(going - known), sorted(current - going - known))


def _words(text: str) -> str:
    """Looser than a repetition: a secret is given away in any case."""
    return wording(text.casefold())


def late_twins(store: Store, victims: list[Event]) -> list[str]:
    """What another clone imported from the same place before a purge here, and has only now sent."""
    before = store.local.get(tombstones.HELD, {})
    query = "SELECT origin FROM memories WHERE origin IS NOT NULL AND id IN (SELECT value FROM json_each(?))"
    now, ids = times.now(), json.dumps([victim.id for victim in victims])
    places = {key: now for victim in victims for key in tombstones.places_of(victim.body)}
    origins = before | places | {origin: now for (origin,) in store.db.execute(query, (ids,))}
    if origins != before:
        store.local.put(tombstones.HELD, origins)
    # Someone may import a record again on purpose, but nobody chooses to read a trailer.
    query = f"""SELECT m.id FROM json_each(?) j CROSS JOIN memories m ON m.origin = j.key
                WHERE m.recorded <= j.value OR {_FROM_TRAILER}"""
    return [twin for (twin,) in store.db.execute(query, (json.dumps(origins),))]


def reread_trailers(store: Store) -> list[str]:
    """What this clone made of a trailer before it heard that a teammate had purged that one."""
    db, purged = store.db, tombstones.purged_trailers(store.db)
    made = (
        db.execute(f"SELECT id FROM memories m WHERE origin NOT NULL AND {_FROM_TRAILER}").fetchall() if purged else ()
    )
    return [found for (found,) in made if not purged.isdisjoint(tombstones.trailers_of(db, found))]
