"""Recall keeps its quality on a small set of coding memories. benchmarks/quality.py gives the figures themselves."""

import json
from statistics import mean

import pytest
from paths import ROOT
from search_store import Searchable

from longmemo.importers.sources import import_path
from longmemo.providers import local_model

DATA = ROOT / "tests/data/coding"
QUESTIONS = [json.loads(line) for line in (DATA / "questions.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize(("model", "least_recall"), [(None, 0.72), ("auto", 0.85)])
@pytest.mark.thorough
def test_prompts_get_their_memories_and_little_else(tmp_path, model, least_recall):
    if model and (reason := local_model.why_unavailable(model)):
        pytest.skip(reason)
    repo = Searchable(tmp_path)
    import_path(repo.store, str(DATA / "memories.jsonl"))
    if model:
        repo.embed(local_model.load(model))

    found = [(q["evidence"], [hit.source for hit in repo.hits(q["query"], limit=5)]) for q in QUESTIONS]

    on_topic = [(evidence, sources) for evidence, sources in found if evidence]
    assert mean(mean(wanted in sources for wanted in evidence) for evidence, sources in on_topic) >= least_recall
    assert mean(len(sources) for _, sources in on_topic) <= 2
    assert mean(not sources for evidence, sources in found if not evidence) >= 0.92
