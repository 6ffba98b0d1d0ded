"""The sentences that the second pass learns from, all model-written and model-labelled."""

import json
from importlib.resources import files
from typing import Any, NamedTuple

from longmemo.capture.cues import without_task
from longmemo.capture.prose import sentences

NOTHING = "none"


class Example(NamedTuple):
    text: str
    kind: str  # NOTHING when it holds nothing durable
    prompt: str  # the whole prompt it is a sentence of


def shipped() -> list[Example]:
    found = _listed("english.txt") + _listed("chinese.txt")
    prompts = _lines("prompts.jsonl") + _lines("more_prompts.jsonl")
    return found + [example for line in prompts for example in _of_prompt(json.loads(line))]


def _lines(name: str) -> list[str]:
    lines = files("longmemo.capture").joinpath("examples", name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def _listed(name: str) -> list[Example]:
    found, kind = [], NOTHING
    for line in _lines(name):
        if line.startswith("["):
            kind = line.strip("[]")
        else:
            found.append(Example(without_task(line), kind, line))
    return found


def _of_prompt(record: dict[str, Any]) -> list[Example]:
    """Of a durable prompt, only the sentences with its key words: the others may or may not be durable."""
    kind = record["kinds"][0].replace("correction", "lesson") if record["kinds"] else NOTHING
    return [
        Example(without_task(sentence.text), kind, record["prompt"])
        for sentence in sentences(record["prompt"])
        if kind == NOTHING or any(words in sentence.text for words in record["must_keep"])
    ]
