"""Text becomes the same terms however a word is inflected or an identifier is spelt."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longmemo.core.memory import Memory
from longmemo.text.sizes import PIECE_BYTES, pieces, size
from longmemo.text.terms import named_in, nodes, speaker, terms


@pytest.mark.parametrize(
    "forms",
    [
        "deploy deploys deployed deploying deployment",
        "cache caches cached caching",
        "migrate migration migrations migrating",
        "query queries queried",
        "run runs running ran",
        "configure configured configuration",
        "optimise optimize optimization optimised",
        "index indexes indices indexed",
        "status statuses",
        "API APIs api",
        "café cafe CAFE ｃａｆｅ",
        "Ana Ana's Ana’s",
    ],
)
def test_forms_of_a_word_share_a_term(forms):
    assert len({tuple(terms(form)) for form in forms.split()}) == 1


@pytest.mark.parametrize(
    "words", ["C C++ C#", "import important", "product production", "custom customer", "http https", "3.11 3.12 311"]
)
def test_different_words_stay_apart(words):
    assert len({terms(word)[0] for word in words.split()}) == len(words.split())


def test_an_identifier_gives_its_whole_and_its_parts():
    assert terms("getUserId") == terms("get_user_id") == terms("GET-USER-ID") == ["getuserid", "get", "user", "id"]
    assert terms("HTTPServer")[1:] == terms("http server")
    assert terms(".dockerignore") == terms("dockerignore")


def test_chinese_gives_pairs_and_characters_and_frees_latin_words():
    assert terms("数据库用sqlite") == ["数", "数据", "据", "据库", "库", "库用", "用", "sqlite"]


def test_grammar_gives_no_terms():
    assert terms("What's it for? I don't, do you? 是的，我们的呢") == []


@settings(derandomize=True, max_examples=300)
@given(st.text(st.characters() | st.sampled_from("aB_.-'+#\"\0 数́")))
def test_a_term_is_one_token_to_the_index(text):
    for term in terms(text):
        assert term
        assert all(mark.isalnum() or mark in "_.+#" or not mark.isascii() for mark in term)


def test_a_short_memory_is_one_piece_with_its_reason():
    assert pieces("Use Stripe", None, "Fees are lower") == ["Use Stripe\nFees are lower"]


@pytest.mark.parametrize("sentence", ["Point {} is settled. ", "第{}点已经确定。", "unbroken{}"])
def test_a_long_record_is_cut_under_its_title_and_loses_nothing(sentence):
    text = "".join(sentence.format(number) for number in range(300))

    found = pieces(text, "Storage", None)

    bodies = [piece.removeprefix("Storage\n") for piece in found]
    assert all(piece.startswith("Storage\n") for piece in found)
    assert max(map(size, bodies)) <= PIECE_BYTES
    assert "".join(bodies).replace(" ", "") == text.replace(" ", "")


def test_names_and_paths_are_found_but_not_a_sentences_first_word():
    text = "Payments go through Stripe in src/pay.py. Call getUserId on Node.js, 缓存用 redis"

    assert named_in(text) == ["entity:stripe", "file:src/pay.py", "entity:getuserid", "entity:node.js", "entity:redis"]


def test_given_files_and_tags_are_nodes():
    memory = Memory("id", "keep it small", "fact", 0.5, "", "", "repo", "team", tags=("Billing",), files=("./a/b.c",))

    assert nodes(memory) == ["file:a/b.c", "entity:billing"]


def test_a_label_names_the_speaker():
    assert [speaker(text) for text in ("Ana: hi", "小明：你好", "see https://x.test", "At 10: go")] == [
        "entity:ana",
        "entity:小明",
        None,
        None,
    ]
