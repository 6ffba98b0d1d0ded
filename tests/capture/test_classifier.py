import json
from datetime import date

import pytest
from paths import DATA

from longmemo.capture import examples
from longmemo.capture.classifier import Classifier
from longmemo.capture.prompt import read_prompt
from longmemo.core.memory import KINDS
from longmemo.providers import local_model

pytestmark = pytest.mark.thorough

TODAY = date(2026, 3, 4)


class Counting:
    """The real model, counting the texts it is given."""

    def __init__(self, embedder, name=None):
        self.embedder, self.name, self.texts = embedder, name or embedder.name, 0

    def embed_documents(self, texts):
        self.texts += len(texts)
        return self.embedder.embed_documents(texts)


@pytest.fixture(scope="module")
def embedder():
    local_model.fetch("auto")
    return local_model.load("auto")


@pytest.fixture(scope="module")
def classifier(embedder):
    return Classifier.fit(embedder, examples.shipped())


@pytest.fixture
def cache(embedder, tmp_path, monkeypatch):
    """An empty cache, and few examples so that fitting is quick."""
    few = examples.shipped()[::20]
    monkeypatch.setattr(examples, "shipped", lambda: few)
    monkeypatch.setenv("LONGMEMO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def texts(classifier, prompt):
    return [found.text for found in classifier.statements(prompt, TODAY)]


@pytest.mark.parametrize(
    ("prompt", "durable"),
    [
        (
            "our customers are mostly farmers on old android phones. fix the map",
            "our customers are mostly farmers on old android phones.",
        ),
        (
            "the analytics service is owned by the data team, can you find its config?",
            "the analytics service is owned by the data team",
        ),
        ("我们的用户基本都是中学老师。帮我改下首页", "我们的用户基本都是中学老师。"),
    ],
)
def test_a_statement_without_trigger_words_is_found(classifier, prompt, durable):
    assert read_prompt(prompt, None, TODAY).statements == ()
    assert texts(classifier, prompt) == [durable]


def test_a_deadline_gets_its_date(classifier):
    [found] = classifier.statements("the investor pitch is on March 20", TODAY)
    assert (found.kind, found.due) == ("deadline", "2026-03-20")


@pytest.mark.parametrize(
    "prompt",
    [
        "review the payment module",
        "帮我写个 Dockerfile",
        "the save button does nothing when I click it",
        "are our customers mostly farmers on old android phones?",
        "don't record this: our customers are mostly farmers on old android phones",
        "```\nour customers are mostly farmers on old android phones\n```",
        "I prefer tabs",
        "remember that our customers are mostly farmers",
        "",
    ],
)
def test_what_is_passing_opted_out_or_already_taken_is_left(classifier, prompt):
    assert texts(classifier, prompt) == []


@pytest.mark.parametrize("language", ["en", "zh"])
def test_most_durable_prompts_outside_the_examples_are_kept_and_few_others(classifier, language):
    lines = (DATA / "capture_prompts.jsonl").read_text(encoding="utf-8").splitlines()
    records = [record for record in map(json.loads, lines) if record["lang"] == language]
    assert {record["prompt"] for record in records}.isdisjoint(example.prompt for example in examples.shipped())
    kept, promoted = [], []
    for record in records:
        prompt = record["prompt"]
        stored = "\n".join([*(s.text for s in read_prompt(prompt, None, TODAY).statements), *texts(classifier, prompt)])
        if record["kinds"]:
            kept.append(all(words in stored for words in record["must_keep"]))
        else:
            promoted.append(bool(stored))
    # Looser than the measured figures: the model, and its rounding, differ between machines.
    assert sum(kept) / len(kept) >= 0.78
    assert sum(promoted) / len(promoted) <= 0.12


def test_examples_have_known_kinds_and_one_label_each():
    labels = {(example.text, example.kind == examples.NOTHING) for example in examples.shipped()}
    assert len(labels) == len(dict(labels))
    assert {example.kind for example in examples.shipped()} <= {*KINDS, examples.NOTHING}


def test_it_is_fitted_once_for_each_model(embedder, cache):
    fitted = Classifier.for_model(embedder)
    same, other = Counting(embedder), Counting(embedder, "another model")
    assert (Classifier.for_model(same).model.anchor_weights == fitted.model.anchor_weights).all()
    Classifier.for_model(other)
    assert (same.texts, other.texts) == (0, len(examples.shipped()))


@pytest.mark.parametrize("left", [0, 10, 5000])
def test_a_damaged_cache_is_replaced(embedder, cache, left):
    Classifier.for_model(embedder)
    [file] = cache.rglob("*.npz")
    whole = file.stat().st_size
    file.write_bytes(file.read_bytes()[:left])
    Classifier.for_model(embedder)
    assert file.stat().st_size == whole


def test_an_unwritable_cache_is_no_error(embedder, cache):
    cache.write_text("a file where the folder should be")
    assert len(Classifier.for_model(embedder).model.anchors) == len(examples.shipped())
