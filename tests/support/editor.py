"""Editing Markdown as a person would."""

import json


def line_with(text, part):
    (line,) = [line for line in text.splitlines(keepends=True) if part in line]
    return line


def without(text, part):
    return text.replace(line_with(text, part), "")


def under(text, heading, line):
    """With the line put first in a section, which is made if there is none."""
    line = line.rstrip("\n")
    return (
        text.replace(f"{heading}\n", f"{heading}\n{line}\n", 1)
        if f"{heading}\n" in text
        else f"{text}\n{heading}\n{line}\n"
    )


def kinds(repo):
    """Each current memory's text and kind, after the next command has looked at the files."""
    found = repo.memory.list()
    assert len({memory.text for memory in found}) == len(found)
    return {memory.text: memory.kind for memory in found}


def events(repo):
    """The types of all events, after the next command has looked at the files."""
    repo.memory.list()
    return [json.loads(line[41:])["type"] for line in (repo.store / "journal").read_bytes().splitlines()[1:]]
