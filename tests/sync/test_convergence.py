"""Three clones that write, supersede, purge and sync in any order end alike, with nothing lost or resurrected."""

import random
from collections import defaultdict

import pytest
from teams import REF, Team, assert_sound

STEPS = 30


def play(team, seed):
    chance = random.Random(seed)
    clones = [team.first, team.clone(), team.clone()]
    written, authors, successors, purged = {}, {}, defaultdict(list), set()
    heard_of = {clone: set() for clone in clones}
    announced = set()

    def agree(clone):
        """A purged text waits only in the clone that wrote it."""
        for memory, reasons in clone.memory.review():
            if "withdrawn" in reasons:
                assert (memory.id in purged, authors[memory.id]) == (True, clone)
                clone.memory.forget(memory.id)

    def lives_on(id):
        return any(map(lives_on, successors[id])) if id in successors else id not in purged

    for step in range(STEPS):
        clone = chance.choice(clones)
        memory, known = clone.memory, {found.id for found in clone.memory.list()}
        current = [id for id in written if id in known]  # Ids are random, so they must not decide the order.
        action = chance.choices(["write", "supersede", "purge", "sync", "fetch", "reset"], [5, 5, 3, 8, 1, 1])[0]
        if action == "write" or (action == "supersede" and current):
            old = [chance.choice(current)] if action == "supersede" else []
            new = memory.remember(f"Choice marker{step}of{seed} holds", "decision", supersedes=old)
            written[new.id], authors[new.id] = new.text, clone
            for id in old:
                successors[id].append(new.id)
        elif action == "purge" and current:
            chosen = chance.choice(current)
            earlier = [found.id for found in memory.history(chosen)]
            target = chance.choice([id for id in written if id in earlier])
            memory.forget(target, purge=True)
            purged.add(target)
            heard_of[clone].add(target)
        elif action in ("sync", "fetch"):
            assert memory.sync(push=action == "sync")["incomplete_purge"] is None
            agree(clone)
            heard_of[clone] |= announced
            if action == "sync":
                announced |= heard_of[clone]
                assert [id for id in announced if written[id] in team.published()] == []
        elif action == "reset":
            team.remote.git("update-ref", "-d", REF)
            announced = set()
        assert [id for id in heard_of[clone] if clone.files_holding(written[id])] == []

    for clone in clones * 2:
        clone.memory.sync()
        agree(clone)
    assert [clone.memory.sync()["sent"]["events"] for clone in clones] == [0, 0, 0]
    published = team.published()
    unpublished = {id for id, text in written.items() if text not in published}
    # A version that was replaced before it left goes only with a later one.
    assert purged <= unpublished <= purged | {id for id in written if not lives_on(id)}
    for clone in clones:
        assert clone.memory.list() == team.first.memory.list()
        assert {found.id for found in clone.memory.list()} == written.keys() - successors.keys() - purged
        for id, text in written.items():
            if id in purged:
                assert not clone.files_holding(text)
            elif id not in unpublished or authors[id] is clone:
                assert clone.memory.show(id).text == text
        assert_sound(clone)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.thorough
def test_three_clones_converge(template, tmp_path, seed):
    team = Team(tmp_path, template)
    try:
        play(team, seed)
    finally:
        team.close()
