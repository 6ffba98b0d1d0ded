"""Inputs for the fuzz tests: near misses of real samples reach further into a parser than noise does."""

import copy

from hypothesis import settings
from hypothesis import strategies as st

AWKWARD = (
    *(
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        "\t",
        " ",
        "\0",
        "\x1b[31m",
        "\ufeff",
        "\u2028",
        "\x85",
        "\u00a0",
        "İ",
        "ß",
        "²",
        "٣",
    ),
    *("---\n", "```", "# ", "## ", "- ", "- [ ] ", "1. ", "> ", "|", "<!--", "-->", "[", "]", "(", ")", "{", "}", ":"),
    *('"', "'", "\\", "\\ud800", "*", "%", "_", "&a ", "*a", "!!binary ", "? ", "../", "/", "~", "@", "。", "：", "😀"),
    *("null", "NaN", "1e999", "-1", "0", "9" * 30, "9" * 5000, "0000-00-00", "2026-02-30", "9999-12-31", "0001-01-01"),
    *("T24:00", "+99:99", "<private>", "</private>", "<longmemo>", "Status: ", "Date: ", "Supersedes ", "[" * 1200),
)
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=4).map("".join)
scalars = (
    st.none()
    | st.booleans()
    | st.sampled_from([0, -1, 1, 2**53, 2**63, 10**400, 1e300, -1e300, float("nan"), float("inf"), "\ud800", "\udcff"])
    | st.floats()
    | texts
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "type", "id", ""]), inner),
    max_leaves=3,
)


def effort(examples, **more):
    """This many examples as a rule, and more in proportion under `--hypothesis-profile long`."""
    return settings(max_examples=examples * settings.default.max_examples // 100, **more)


@st.composite
def spliced(draw, samples):
    """A sample, text or bytes, with a few pieces put in, cut out or repeated."""
    sample = samples[draw(st.integers(0, len(samples) - 1))]
    pieces = texts if isinstance(sample, str) else texts.map(str.encode) | st.binary(max_size=3)
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.randoms(use_true_random=True)).randint(0, len(sample))
        end = start + draw(st.sampled_from([0, 0, 1, 3, 20, 200]))
        sample = sample[:start] + draw(pieces | st.just(sample[start:end] * 2)) + sample[end:]
    return sample


@st.composite
def altered(draw, samples):
    """A JSON sample with a few values, at any depth, replaced or left out."""
    sample = copy.deepcopy(samples[draw(st.integers(0, len(samples) - 1))])
    for _ in range(draw(st.integers(1, 3))):
        if places := list(_places(sample)):
            holder, key = draw(st.randoms(use_true_random=True)).choice(places)
            way = draw(st.sampled_from(["replace", "replace", "splice", "remove"]))
            if way == "remove":
                del holder[key]
            else:
                holder[key] = draw(spliced([holder[key]]) if way == "splice" and type(holder[key]) is str else values)
    return sample


def _places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])
