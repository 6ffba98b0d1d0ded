import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longmemo import UsageError
from longmemo.providers import tokens
from longmemo.recall.block import Line, fit
from longmemo.text.redact import without_injected


@pytest.fixture
def busy(repo):
    repo.memory.remember("Payments go through Stripe", "decision", why="It handles SCA")
    for topic in ("Logs", "Metrics", "Icons", "Fonts", "Emails"):
        repo.memory.remember(f"{topic} stay as they are for a year", "decision")
    repo.memory.remember("Never store card numbers", "constraint")
    repo.memory.remember("Retry a payment webhook only when it is idempotent", "lesson")
    repo.memory.state(task="Ship the checkout")
    return repo


def test_it_has_the_last_three_decisions_plus_the_relevant_ones(busy):
    block = busy.memory.handoff("review the payment module")
    for wanted in (
        "my project 项目",
        "Ship the checkout",
        "Stripe",
        "SCA",
        "Icons",
        "Fonts",
        "Emails",
        "card",
        "webhook",
    ):
        assert wanted in block
    assert "Metrics" not in block
    assert "Tester" in block


def test_a_small_budget_keeps_the_relevant_and_counts_the_rest(busy):
    printed = busy.longmemo("handoff", "review the payment module", "--max-tokens", "110").stdout
    assert tokens.why_estimated() is None
    assert tokens.counter()(printed) <= 110
    assert "webhook" in printed
    whole = busy.memory.handoff("review the payment module")
    assert int(re.search(r"\((\d+) left out\)", printed)[1]) == whole.count("\n- ") - printed.count("\n- ") > 0


def test_a_budget_too_small_for_any_block_says_what_would_do(busy):
    with pytest.raises(UsageError, match="at least"):
        busy.memory.handoff(max_tokens=3)


texts = st.lists(
    st.sampled_from(["支付", "Stripe", "🚀", "a1b2c3d4", " ", "</longmemo>", "<|endoftext|>"]), max_size=40
)


@given(st.lists(st.tuples(st.sampled_from(["decision", "lesson"]), texts), max_size=12), st.integers(30, 400))
@pytest.mark.thorough
def test_a_block_always_fits_and_no_text_breaks_out_of_its_fence(items, budget):
    count = tokens.counter()
    lines = [Line(section, "".join(words), str(n)) for n, (section, words) in enumerate(items)]
    block = fit(lines, "zh", budget, count, max_bytes=600)
    assert count(block.text + "\n") <= budget
    assert len(block.text.encode()) <= 600
    assert len(block.ids) + block.left_out == len(lines)
    assert without_injected(f"before{block.text}after") == "beforeafter"
