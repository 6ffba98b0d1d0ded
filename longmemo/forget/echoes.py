"""The other memories that say what a forgotten or purged one said."""

from typing import NamedTuple

from longmemo.core.events import Event
from longmemo.forget.provenance import Retellings, by_scope
from longmemo.store import index, memories, tombstones
from longmemo.store.erased import Erased
from longmemo.store.store import Store
from longmemo.text.traces import Traces, loosely, text_of

_FROM_TRAILER = "json_extract(m.body, '$.source') = 'trailer'"


class Echoes(NamedTuple):
    going: list[str]
    current: list[str]  # Memories in their own right that have the same words. Only their owner's word purges them.


def wordings_of(store: Store, named: list[Event]) -> list[str]:
    """What else the owner means by purging these: their earlier wordings, and the tasks that quote them."""
    db, found = store.db, list[str]()
    for scope, among in by_scope(named).items():
        withdrawn = {event_id: target for event_id, target, *_ in tombstones.withdrawn_texts(db, scope)}
        ids = {twin for each in among for twin in index.twins(db, each.id) or [withdrawn.get(each.id, each.id)]}
        earlier = memories.earlier_wordings(db, ids)
        found += [*earlier, *(event_id for event_id, target in withdrawn.items() if target in earlier)]
        texts = [text_of(each) for each in among if each.type == "remember"]
        quoted, wordings = Traces(texts, whole=True), {*map(loosely, texts)} - {""}
        items = db.execute("SELECT id, text FROM state WHERE scope = ?", (scope,))
        found += [item_id for item_id, text in items if loosely(text) in wordings or quoted.within(text)]
    return found


def echoes(store: Store, victims: list[Event]) -> Echoes:
    """Twins, ended versions with the same words, copies of a task, and captured replies and summaries of it."""
    from longmemo.extraction.summaries import summaries_of

    db, going, current = store.db, set[str](), set[str]()
    for scope, among in by_scope(victims).items():
        wordings = {loosely(text_of(victim)) for victim in among} - {""}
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
            elif loosely(text) in wordings:
                (going if ended else current).add(memory_id)
        withdrawn = tombstones.withdrawn_texts(db, scope)
        going |= {event_id for event_id, _, text, _ in withdrawn if loosely(text) in wordings}
        tasks = {loosely(text_of(victim)) for victim in among if victim.type == "state"}
        items = db.execute("SELECT id, text FROM state WHERE scope = ?", (scope,))
        going |= {item_id for item_id, text in items if loosely(text) in tasks}
    known = {victim.id for victim in victims}
    # A folded twin is hidden, but has not ended: it shares the fate of the one that stands for it.
    going -= {twin for memory_id in current - going for twin in index.twins(db, memory_id)}
    return Echoes(sorted(going - known), sorted(current - going - known))


def late_twins(store: Store, erased: Erased) -> list[str]:
    """What another clone imported from the same place before a purge here, and has only now sent."""
    query = f"SELECT id, origin, recorded, {_FROM_TRAILER} FROM memories m WHERE origin NOT NULL AND privacy = 'team'"
    # Someone may import a record again on purpose, but nobody chooses to read a trailer.
    return [
        twin
        for twin, origin, recorded, is_trailer in store.db.execute(query)
        if (purged := erased.when(origin)) and (recorded <= purged or is_trailer)
    ]


def reread_trailers(store: Store) -> list[str]:
    """What this clone made of a trailer before it heard that a teammate had purged that one."""
    db, purged = store.db, tombstones.purged_trailers(store.db)
    made = (
        db.execute(f"SELECT id FROM memories m WHERE origin NOT NULL AND {_FROM_TRAILER}").fetchall() if purged else ()
    )
    return [found for (found,) in made if not purged.isdisjoint(tombstones.trailers_of(db, found))]
