from pathlib import Path

import pytest


@pytest.mark.thorough
def test_months_of_work_end_with_every_standing_decision_and_no_superseded_one(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "benchmarks")
    from year import MOST_TOKENS, Year

    found = Year(tmp_path / "project", prompts=60, operations=300, decisions=15, days=150, seed=1).live()

    assert found["recalled"] == found["injected"] == found["decisions"] == 15
    assert (found["changed"], found["superseded_injected"]) == (5, 0)
    assert 0 < found["largest_start_tokens"] < MOST_TOKENS
    assert found["summary_bytes"] < 5000
    assert found["tiers"]["archived"] > 0
    assert found["hygiene"]["operations_compacted"] > 0
    assert found["troubles"] == []
