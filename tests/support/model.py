"""What a store should hold, worked out with a dict and a set."""

from dataclasses import dataclass


@dataclass
class Entry:
    id: str
    text: str
    kind: str
    scope: str
    privacy: str
    repeats: int = 0
    confirmed: bool = True
    forgotten: bool = False

    @property
    def saying(self):
        return self.text, self.kind, self.scope, self.privacy


class Model:
    def __init__(self):
        self.entries = {}
        self.purged = {}
        self.successions = set()  # (old, new)
        self.merges = set()
        self.links = set()
        self.tasks = {}
        self.todos = {}

    def is_ended(self, id):
        return any(old == id for old, _ in self.successions)

    def known(self, scope=None):
        return [entry for entry in self.entries.values() if not entry.forgotten and scope in (None, entry.scope)]

    def current(self, scope=None):
        return [entry for entry in self.known(scope) if not self.is_ended(entry.id)]

    def saying(self, *saying):
        return next((entry for entry in self.current() if entry.saying == saying), None)

    def say(self, id, text, kind, scope, privacy, replaces=(), confirmed=True):
        """Returns the entry that the store should have answered with."""
        entry = kind != "episode" and self.saying(text, kind, scope, privacy)
        if entry:
            entry.repeats += 1
            entry.confirmed |= confirmed
        else:
            assert id not in self.entries
            entry = self.entries[id] = Entry(id, text, kind, scope, privacy, confirmed=confirmed)
        for old in replaces:
            self.supersede(old, entry.id)
        return entry

    def supersede(self, old, new):
        if old != new:
            self.successions = self.successions - {(new, old)} | {(old, new)}

    def later(self, *ids):
        return self._reached(ids, self.successions)

    def rivals(self, id):
        earlier = self._reached([id], {(new, old) for old, new in self.successions if old in self.entries})
        return {entry.id for entry in self.current()} & self.later(*earlier) - {id}

    def purge(self, id):
        """Its words also go wherever they are no longer current, and so does what it was merged with."""
        victim = self.entries[id]
        going = self._reached([id], {pair for one, other in self.merges for pair in ((one, other), (other, one))})
        for entry in self.entries.values():
            if (entry.scope, entry.text) == (victim.scope, victim.text) and entry not in self.current():
                going.add(entry.id)
        self.purged |= {each: self.entries.pop(each) for each in going & self.entries.keys()}
        self.successions = {(old, new) for old, new in self.successions if old in self.entries}

    @staticmethod
    def _reached(ids, steps):
        found = set(ids)
        while more := {end for start, end in steps if start in found} - found:
            found |= more
        return found
