"""An agent at work, and what its hooks left."""

import sqlite3
import uuid

from longmemo.core.place import find_place
from longmemo.hook.moment import Moment, Tool
from longmemo.hook.steps import handle

DATABASE = "We use PostgreSQL for the database"


def logged(repo, table="prompts"):
    with sqlite3.connect(repo.store / "local.db") as db:
        return [text for (text,) in db.execute(f"SELECT text FROM {table} WHERE text != '' ORDER BY id")]


class Agent:
    """Fires hooks in this process."""

    def __init__(self, repo, session):
        self.repo, self.session = repo, session

    def fire(self, name, **fields):
        moment = Moment(name, self.session, str(self.repo.root), str(uuid.uuid4()), **fields)
        context, _ = handle(find_place(str(self.repo.root)), "claude-code", moment, None)
        assert not (self.repo.store / "troubles.log").exists(), (self.repo.store / "troubles.log").read_text()
        return context

    def say(self, text):
        return self.fire("prompt", text=text)

    def work(self, prompt, path, reply):
        self.say(prompt)
        self.fire("after_tool", tool=Tool("Edit", edited=(path,)))
        self.fire("reply_end", text=reply)


def last(repo, **where):
    return repo.memory.restore_session(**where)["sessions"][0]
