"""The user's own store, which belongs to no repository."""

import os

from longmemo.core.place import Place, global_place
from longmemo.git.command import git
from longmemo.store.store import Store


def create_global_store(reached_from: Place | None) -> Store:
    place = global_place()
    if not os.path.isdir(place.home):
        os.makedirs(place.git_dir, 0o700, exist_ok=True)
        git(place.git_dir, "init", "--quiet", "--bare")
    store = Store.create(place)
    store.reached_from = Store(reached_from) if reached_from else None
    return store
