import json
from contextlib import suppress

import pytest
from conversations import APIS, CLIENTS, CWD, assert_valid, lines, messages, records, run
from hypothesis import given, settings
from hypothesis import strategies as st

from longmemo import LongMemoError
from longmemo.capture.transcript import draft_of, hear
from longmemo.compression.fit import Fitting, fit
from longmemo.compression.snapshot_messages import keepable
from longmemo.transcripts.reader import NotATranscriptError, parse_transcript

STEPS = [
    ("user", "我们决定用 PostgreSQL 做主库。"),
    ("tools", [("Bash", {"command": "pytest"}, "1 failed", True), ("Read", {"file_path": "a.py"}, "x = 1", False)]),
    ("assistant", "One test fails."),
]


def read(values):
    return parse_transcript(lines(values), "t.jsonl")


def stated(*steps):
    return [draft.text for draft in durable_drafts(read(messages("openai", steps)).messages)]


@pytest.mark.parametrize("format", [*APIS, *CLIENTS])
def test_every_format_reads_into_the_same_conversation(format):
    transcript = read(records(format, STEPS) if format in CLIENTS else messages(format, STEPS))
    found = transcript.messages

    assert (transcript.format, transcript.problems) == (format, ())
    assert [(one.role, one.text) for one in found if one.text] == [STEPS[0], STEPS[2]]
    assert [(call.name, call.arguments) for one in found for call in one.calls] == [use[:2] for use in STEPS[1][1]]
    assert [bool(result.failed) for one in found for result in one.results] == [True, False]
    assert_valid(transcript.api, [one.wire for one in found])


@pytest.mark.parametrize("client", CLIENTS)
def test_a_draft_keeps_when_and_where_it_was_said(client):
    found = read(records(client, STEPS)).messages
    (draft,) = durable_drafts(found)

    assert (draft.kind, draft.at, draft.session, draft.captured) == ("decision", "2026-03-02T09:00:00.000Z", "s1", True)
    assert found[0].cwd == (None if client == "gemini-cli" else CWD)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("indent", [None, 0, 2, "\t", "lines"])
@pytest.mark.parametrize("in_request", [False, True])
def test_a_list_reads_the_same_however_it_was_saved(encoding, indent, in_request):
    wires = messages("openai", STEPS)
    held = {"model": "m", "messages": wires} if in_request else wires
    if indent == "lines":
        text = lines([held] if in_request else wires).decode().replace("\n", "\n\n")
    else:
        text = json.dumps(held, indent=indent, ensure_ascii=False)
    transcript = parse_transcript(text.replace("\n", "\r\n").encode(encoding), "t")

    assert ([one.wire for one in transcript.messages], transcript.problems) == (wires, ())


def test_bad_lines_are_named_and_the_rest_is_read():
    good = lines(records("claude-code", STEPS)).splitlines()
    data = [
        good[1],
        b'{"type": "user", "message": {"con',
        b"42",
        b'{"type": "user"}',
        good[-1],
        good[1][:-170] + b"\xe4",
    ]
    transcript = parse_transcript(b"\n".join(data), "t.jsonl")

    assert [problem.split(": ")[0] for problem in transcript.problems] == [f"t.jsonl:{n}" for n in (2, 3, 4, 6)]
    assert [one.role for one in transcript.messages] == ["user", "assistant"]


def test_a_broken_element_of_an_array_costs_only_itself():
    text = json.dumps(messages("openai", [("user", "a"), ("assistant", "b"), ("user", "c")]), indent=2)
    transcript = parse_transcript(text.replace('"b"', "b").encode(), "t.json")

    assert [one.text for one in transcript.messages] == ["a", "c"]
    assert transcript.problems == ("t.json:8: Not JSON (Expecting value).",)


@pytest.mark.parametrize("data", [b"", b"# Notes", b'{"text": "a memory"}', b"[1, 2]", b"[" * 5000])
def test_other_files_are_refused(data):
    with pytest.raises(NotATranscriptError, match="holds no conversation"):
        parse_transcript(data, "t")


def test_claude_code_drops_what_was_rewound_and_knows_what_it_compacted():
    def user(text, uuid, parent, **more):
        return {"type": "user", "uuid": uuid, "parentUuid": parent, "message": {"content": text}} | more

    transcript = read(
        [
            user("first", "a", None),
            {"type": "system", "subtype": "compact_boundary", "uuid": "b"},
            user("We decided to use Redis.", "c", "b", isCompactSummary=True),
            user("We decided to use Kafka.", "d", "c"),
            user("We decided to use NATS.", "e", "c"),
            user("We decided to use Vue.", "f", "e", isSidechain=True),
            {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Never push to main."}},
        ]
    )

    assert [one.compacted for one in transcript.messages] == [True, False, False, False]
    assert [one.text for one in durable_drafts(transcript.messages)] == [
        "We decided to use NATS.",
        "Never push to main.",
    ]


def test_codex_takes_exit_codes_and_the_window_from_its_events():
    events = [
        {"type": "item_completed", "item": {"id": "call_0_0", "exit_code": 2}},
        {"type": "token_count", "info": {"last_token_usage": {"total_tokens": 900}, "model_context_window": 1000}},
    ]
    transcript = read(records("codex", [run("make")]) + [{"type": "event_msg", "payload": one} for one in events])

    assert (transcript.messages[-1].results[0].failed, transcript.used, transcript.window) == (True, 900, 1000)


def test_gemini_replays_rewinds_and_holds_each_result_once():
    found = records("gemini-cli", [("user", "go"), run("ls")])
    again = {"id": "r", "type": "user", "content": found[-2]["toolCalls"][0]["result"]}
    transcript = read([*found, again, {"id": "x", "type": "user", "content": "undo me"}, {"$rewindTo": "x"}])

    assert [one.role for one in transcript.messages] == ["user", "assistant", "tool"]


def test_only_the_users_own_words_become_drafts():
    assert stated(
        ("system", "Never use tabs."),
        ("user", "<longmemo>\nWe decided to use Vue.\n</longmemo>\nI prefer pnpm."),
        ("assistant", "We decided to use Redis."),
        run("cat notes", "We decided to use Kafka."),
        ("user", "<private>We decided to use Oracle.</private> Never push to main."),
    ) == ["I prefer pnpm.", "Never push to main."]


def test_opt_outs_are_honoured():
    assert stated(
        ("user", "Don't record this: we decided to use Oracle."),
        ("user", "We decided to use Kafka."),
        ("user", "Don't record that."),
        ("user", "暂停记录"),
        ("user", "We decided to use Vue."),
        ("user", "Remember that the staging host is kiwi."),
        ("user", "Resume recording."),
        ("user", "I prefer pnpm."),
    ) == ["the staging host is kiwi.", "I prefer pnpm."]


def _places(value):
    for key, held in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(held, dict | list):
            yield from _places(held)


@settings(max_examples=150)
@given(st.sampled_from([*APIS, *CLIENTS]), st.data())
@pytest.mark.thorough
def test_a_value_of_the_wrong_type_anywhere_is_no_crash(format, data):
    steps = [*STEPS, run("cat a", "x " * 500), ("user", "go on")]
    values = json.loads(json.dumps(records(format, steps) if format in CLIENTS else messages(format, steps)))
    places = list(_places(values))
    for _ in range(3):
        holder, key = places[data.draw(st.integers(0, len(places) - 1))]
        holder[key] = data.draw(st.sampled_from([None, 7, True, "", "user", [], [None], [[]], {}, {"type": []}]))
    with suppress(LongMemoError):
        transcript = read(values)
        assert fit(transcript, Fitting(len, 1500, 1)).after <= 1500
        assert len(json.dumps(keepable(transcript, (), 100_000))) < 100_000


def durable_drafts(messages, patterns=()):
    """Oldest first, with the time and session in which each was said."""
    return [draft_of(statement, one.message) for one in hear(messages, patterns) for statement in one.statements]
