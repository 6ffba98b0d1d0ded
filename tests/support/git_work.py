"""Shorthand for the tests of how memory follows git."""

import subprocess

from repos import Repo

from longmemo import LongMemo, branches
from longmemo.store import memories
from longmemo.store.store import Store

STRIPE = "Charge cards through Stripe"


def code(word, lines=12):
    return "".join(f'{word}_{number} = call("{word}",  {number})\n' for number in range(lines))


def catch_up(repo):
    store = Store.open(str(repo.root))
    store.refresh()
    branches.catch_up(store)
    return store


def applying(repo):
    """The decisions that an agent may be told here."""
    store = catch_up(repo)
    return [memory.text for memory in memories.select(store.db, store.applying()._replace(kinds=("decision",)))]


def flags(repo):
    catch_up(repo)
    return {memory.text: sorted(reasons) for memory, reasons in repo.memory.review()}


def notes(repo, commit="HEAD"):
    return repo.git("log", "-1", "--notes=longmemo-commits", "--format=%N", commit)


def switch_and_decide(repo):
    repo.git("switch", "-c", "pay")
    return repo.memory.remember(STRIPE, "decision")


def clone(source, root, *options):
    subprocess.run(["git", "clone", "-q", *options, source.root.as_uri(), root], check=True)
    LongMemo.init(root).close()
    return Repo(root)


def share(source, target):
    """Hand over the team's events, and no commit."""
    events = [record.event for record in catch_up(source).journal.read() if record.event.shared]
    Store.open(str(target.root)).append(events)
