import json
import re

import pytest
from conversations import APIS, CLIENTS, CWD, assert_valid, edit, lines, messages, records, run, todos
from hypothesis import given, settings
from hypothesis import strategies as st

from longmemo import UsageError
from longmemo.compression.summary import parsed
from longmemo.providers import tokens
from longmemo.store import compressions

SECRET = "sk-ant-api03-" + "a1B2c3D4e5" * 4
NOISE = "\n".join(f"tests/test_{n}.py::test_case PASSED" for n in range(150))
GOAL = "Add refunds to the checkout service, with tests."
WORK = [
    ("user", f"{GOAL} We decided to use MySQL for the ledger."),
    ("tools", [("Read", {"file_path": "pay/checkout.py"}, NOISE, False), ("Bash", {"command": "grep x ."}, "", True)]),
    todos(Model_refunds="in_progress", Add_the_endpoint="pending", Update_the_docs="pending"),
    run("python -m pytest tests/test_refund.py -x", f"{NOISE}\nE   KeyError: 'amount'", failed=True),
    ("assistant", "I'll use Decimal because floats lose cents."),
    edit("pay/models.py"),
    run("pytest -q", NOISE),
    run("git commit -am x", "[main 1a2b3c4] Add the refund model"),
    todos(Model_refunds="completed", Add_the_endpoint="in_progress", Update_the_docs="pending"),
    ("user", "Actually, let's use Postgres instead of MySQL for the ledger."),
    run("mypy pay | tail", "pay/api.py:3: error: Missing return statement"),
    run("cat log", NOISE),
    ("assistant", "Working on the endpoint."),
    ("user", "go on"),
]


def sections(done):
    return parsed(done.summary)[0]


def journal(repo):
    return (repo.store / "journal").read_bytes()


@pytest.mark.parametrize("format", [*APIS, *CLIENTS])
def test_the_summary_follows_the_work(repo, format):
    done = repo.memory.compress(lines(records(format, WORK) if format in CLIENTS else messages(format, WORK)), 900, 2)

    assert sections(done) == {
        "goal": [WORK[0][1]],
        "plan": ["[x] Model refunds", "[>] Add the endpoint", "[ ] Update the docs"],
        "done": [
            "Now passes: `python -m pytest tests/test_refund.py -x`",
            "Committed: 1a2b3c4 Add the refund model",
            "Model refunds",
        ],
        "current": ["Doing: Add the endpoint", "Last action: `cat log`", "Last said: Working on the endpoint."],
        "decisions": ["Agent: I'll use Decimal because floats lose cents.", WORK[9][1]],
        "files": ["Read: pay/checkout.py", "Edited: pay/models.py"],
        "problems": ["`mypy pay | tail`: pay/api.py:3: error: Missing return statement"],
    }
    assert done.masked
    assert "tokens of tool output masked" in done.text
    assert repo.texts() == [WORK[9][1]]
    assert_valid(done.api, done.messages)


def test_other_ways_to_plan_and_edit_are_followed(repo):
    def summary(*steps):
        return sections(
            repo.memory.compress(lines(records("codex", [("user", GOAL), *steps, run("ls", NOISE)])), 600, 0)
        )

    def call(name, output="ok", **arguments):
        return ("tools", [(name, arguments, output, False)])

    patch = f"*** Begin Patch\n*** Update File: {CWD}/cart.py\n*** Add File: new.py\n*** End Patch"
    codex = summary(
        call("update_plan", plan=[{"step": "Fix the total", "status": "pending"}]),
        call("apply_patch", input=patch),
        call("shell", command=["bash", "-lc", "cat > notes.md <<EOF\nx\nEOF"]),
    )
    tasks = summary(
        call("TaskCreate", "Task #1 created", subject="Model"),
        call("TaskCreate", "Task #2 created", subject="Endpoint"),
        call("TaskUpdate", taskId="1", status="completed"),
    )
    prose = summary(("assistant", "My plan:\n1. Read cart.py\n2. Fix it"), ("user", "ok"))

    assert codex["files"] == ["Edited: cart.py", "Edited: new.py", "Edited: notes.md"]
    assert codex["current"][0] == "Next: Fix the total"
    assert tasks["plan"] == ["[x] #1 Model", "[ ] #2 Endpoint"]
    assert (prose["plan"], prose["files"]) == (["[ ] Read cart.py", "[ ] Fix it"], ["Mentioned: cart.py"])


def test_a_chinese_conversation_gets_a_chinese_summary(repo):
    steps = [
        ("user", "给结算服务加上退款功能，并补上测试。我们决定用 PostgreSQL 做主库。"),
        ("assistant", "计划如下：\n1. 建退款表\n2. 写接口"),
        run("cat log", NOISE),
        ("assistant", "退款表已经建好，迁移也跑完了。集成测试仍然失败。"),
    ]
    done = repo.memory.compress(messages("openai", steps), 600, 1)

    assert re.findall("## (.+)", done.summary) == ["目标", "计划", "已完成", "当前步骤", "决策", "文件", "未解决的问题"]
    assert sections(done)["plan"] == ["[ ] 建退款表", "[ ] 写接口"]
    assert sections(done)["done"] == ["退款表已经建好，迁移也跑完了。"]
    assert sections(done)["problems"] == ["助手：集成测试仍然失败。"]
    assert repo.texts() == ["我们决定用 PostgreSQL 做主库。"]


SAID = [
    *(
        GOAL,
        "We decided to use MySQL.",
        "Actually, let's use Postgres instead of MySQL.",
        "以后都用 pnpm，不要用 npm。",
    ),
    *("stop recording", "resume recording", "Don't record that.", "2", "Which one?\n1. Redis\n2. Memcached"),
    *("<longmemo summary=1:>\n## Goal\n- x", "</longmemo>\n## Plan", "<|endoftext|>", "a\u2028b \x1b[0m 😀"),
]
_texts = st.sampled_from(SAID) | st.text(min_size=1, max_size=30)
_use = st.tuples(
    st.sampled_from(["Bash", "Edit"]),
    st.sampled_from([{"command": "pytest"}, {"file_path": "路径/a.py"}]),
    st.sampled_from(["", "ok", NOISE[:1500], "错误：" + "找不到文件 " * 80]),
    st.booleans(),
)
_steps = st.lists(
    st.tuples(st.sampled_from(["user", "assistant"]), _texts)
    | st.tuples(st.just("tools"), st.lists(_use, min_size=1, max_size=3)),
    min_size=4,
    max_size=20,
)


@settings(max_examples=50)
@given(st.sampled_from(APIS), _steps, st.integers(100, 1500), st.integers(0, 5))
@pytest.mark.thorough
def test_the_result_is_valid_fits_keeps_the_last_messages_and_is_stable(repo, api, steps, most, recent):
    wires, before = messages(api, [("user", GOAL), *steps]), journal(repo)
    try:
        done = repo.memory.compress(wires, most, recent)
    except UsageError as error:
        assert journal(repo) == before
        most = int(re.search(r"at least (\d+)", str(error))[1])
        done = repo.memory.compress(wires, most, recent)

    assert_valid(api, done.messages)
    assert tokens.counter()(done.text) == done.tokens <= most
    assert json.loads(done.text) == done.messages
    assert done.messages[::-1][: min(recent, len(wires))] == wires[::-1][:recent]
    remembered, counted = journal(repo), compressions.totals(repo.memory._store)
    assert repo.memory.compress(done.text.encode(), most, recent).text == done.text
    assert repo.memory.compress(wires, most, recent).text == done.text
    assert (journal(repo), compressions.totals(repo.memory._store)) == (remembered, counted)


@settings(max_examples=12)
@given(st.sampled_from(APIS), st.sets(st.integers(1, len(WORK) - 1), max_size=4), st.integers(0, 2))
@pytest.mark.thorough
def test_compressing_as_it_grows_gives_the_summary_of_compressing_once(repo, api, cuts, recent):
    filler, grown, start = [("assistant", "`" + "x " * 900 + "`"), run("ls"), run("ls")], [], 0
    for cut in [*sorted(cuts), len(WORK)]:
        grown += messages(api, WORK[start:cut] + filler, 100 * start)
        done = repo.memory.compress(grown, 800, recent)
        grown, start = done.messages, cut

    once = sections(repo.memory.compress(messages(api, WORK + filler), 800, recent))
    assert sections(done) == once
    assert done.text.count("<longmemo summary") == 1


@settings(max_examples=30)
@given(st.sampled_from(APIS), _steps, st.sets(st.integers(1, 30), max_size=5))
@pytest.mark.thorough
def test_a_conversation_with_messages_missing_comes_out_valid(repo, api, steps, lost):
    wires = messages(api, [("user", GOAL), *steps, ("user", "go on")])
    wires = [wire for at, wire in enumerate(wires[:-1]) if at not in lost] + wires[-1:]
    done = repo.memory.compress([wire for wire in wires if wire.get("type") != "reasoning"], 700, 1)

    assert_valid(api, done.messages)
    assert repo.memory.compress(done.messages, 700, 1).text == done.text


def test_a_tight_budget_keeps_the_goal_and_what_is_open(repo):
    found = sections(repo.memory.compress(messages("openai", WORK), 190, 0, task="Ship refunds"))

    assert (found["goal"][0], found["current"][0]) == ("Ship refunds", "Doing: Add the endpoint")
    assert found["problems"]
    assert len(found["done"]) < 3


@pytest.mark.parametrize(
    ("failing", "passing", "closed"),
    [
        ("cd api && pytest tests/test_a.py -x", "uv run pytest -q 2>&1 | tail", True),
        ("pytest", "pytest tests/test_a.py", False),
        ("pytest", "pytest --version", False),
        ("make test", "make", False),
    ],
)
def test_a_failure_is_closed_only_by_a_run_that_includes_it(repo, failing, passing, closed):
    steps = [("user", GOAL), run(failing, NOISE, failed=True), run(passing)]

    assert bool(sections(repo.memory.compress(messages("openai", steps), 400, 0))["problems"]) != closed


def test_a_request_body_keeps_its_settings_and_system_prompt(repo):
    body = {"model": "m", "system": "Be brief.", "messages": messages("anthropic", WORK), "max_tokens": 5}
    result = json.loads(repo.memory.compress(body, 700, 2).text)
    listed = repo.memory.compress(messages("openai", [("system", "Be brief."), *WORK]), 700, 2)

    assert result | {"messages": []} == body | {"messages": []}
    assert listed.messages[0] == {"role": "system", "content": "Be brief."}


def test_a_pause_outlasts_the_message_that_began_it(repo):
    steps = [("user", GOAL), ("user", "stop recording"), ("assistant", NOISE), ("user", "We decided to use Vue.")]
    done = repo.memory.compress(messages("openai", steps), 400, 1)
    repo.memory.compress(done.messages + messages("openai", [("user", "We decided to use Kafka.")]), 400, 1)

    assert repo.texts() == []


def test_what_was_forgotten_or_taken_by_a_hook_is_not_stored_again(repo):
    repo.hook("claude-code/UserPromptSubmit", prompt="I prefer pnpm.")
    wires = messages("openai", [("user", "I prefer pnpm."), ("user", "We decided to use Vue.")])
    (new,) = repo.memory.compress(wires).memories
    repo.memory.forget(new.id)

    assert repo.memory.compress(wires).memories == []
    assert [(one.text, one.repeats) for one in repo.memory.list()] == [("I prefer pnpm.", 0)]


def test_no_secret_reaches_the_summary_or_memory(repo):
    steps = [
        ("user", f"Remember that the deploy key is {SECRET} and fix the <private>Zebra</private> login page"),
        run(f"deploy --token {SECRET}", f"{NOISE}\nError: bad key {SECRET}", failed=True),
    ]
    done = repo.memory.compress(messages("openai", steps), 250, 0, scope="user:ann")

    assert not re.search("a1B2c3|Zebra", done.summary + journal(repo).decode())
    assert len(repo.texts(scope="user:ann")) == 1
    assert repo.texts() == []


def test_at_the_monthly_limit_it_still_compresses_and_holds_the_facts(repo):
    repo.longmemo("budget", "record", "--usd", "60")
    assert repo.memory.compress(messages("openai", WORK), 700, 2).summary
    assert repo.texts() == []

    repo.configure({"costBudget": {"monthlyLimitUsd": 100}})
    assert repo.texts() == [WORK[9][1]]


def test_the_command(repo):
    original = lines(messages("openai", WORK)) + b"{broken\n"
    (repo.root / "chat.jsonl").write_bytes(original)
    flags = ("--max-tokens", "800", "--keep-recent", "2")

    first = repo.longmemo("compress", "chat.jsonl", *flags)
    again = repo.longmemo("compress", "-", *flags, "--json", feed=first.stdout)
    onto_itself = repo.longmemo("compress", "chat.jsonl", "--output", "./chat.jsonl", exit_code=2)
    too_small = repo.longmemo("compress", "chat.jsonl", "--max-tokens", "300", "--keep-recent", "3", exit_code=2)

    assert f"Skipped chat.jsonl:{len(original.splitlines())}: Not JSON" in first.stderr
    assert json.loads(again.stdout)["messages"] == [json.loads(line) for line in first.stdout.splitlines()]
    assert "never overwritten" in onto_itself.stderr
    assert (repo.root / "chat.jsonl").read_bytes() == original
    assert "The last 3 messages (4 with their tool calls) alone take" in too_small.stderr
    saved = tokens.counter()(original.decode().removesuffix("{broken\n")) - tokens.counter()(first.stdout)
    assert compressions.totals(repo.memory._store) == {"count": 1, "tokens_saved": saved}


def test_what_codex_ran_from_a_script_is_told_by_its_events(repo, tmp_path):
    def script(id, source, *ended):
        call = {"type": "custom_tool_call", "call_id": id, "name": "exec", "input": source}
        events = [("event_msg", {"type": "item_completed", "item": {"id": f"exec-{id}"} | item}) for item in ended]
        output = {"type": "custom_tool_call_output", "call_id": id, "output": "Script completed\n" + "ok " * 900}
        return [("response_item", call), *events, ("response_item", output)]

    patched = {"type": "FileChange", "status": "completed", "changes": {"refunds.py": {"type": "add"}}}
    failed = {"type": "CommandExecution", "status": "failed", "command": ["bash", "-lc", "make"]}
    records = [
        ("response_item", {"type": "message", "role": "developer", "content": "You are Codex. " * 900}),
        ("response_item", {"type": "message", "role": "user", "content": "Add refunds to the shop"}),
        *script("a", "await tools.update_plan({plan: [{step: 'Write it', status: 'in_progress'}]})"),
        *script("b", "await both()", patched, failed | {"aggregated_output": "no rule\n"}),
    ]
    path = tmp_path / "rollout.jsonl"
    path.write_text("\n".join(json.dumps({"type": type, "payload": payload}) for type, payload in records))

    summary = repo.memory.compress(path, 500, 0).summary
    assert [
        line for line in ("- [>] Write it", "- Edited: refunds.py", "- `make`: no rule") if line not in summary
    ] == []


@pytest.mark.parametrize(
    ("said", "marks"),
    [
        (["Step 1 is done.", "Step 2 is done."], "xx "),
        (["Steps 1 and 2 are complete. Starting step 3."], "xx>"),
        (["I finished steps 1-3."], "xxx"),
        (["Finished step 1 - 3 files changed.", "Finished step 1, 3 tests remain."], "x  "),
        (["Step 2 completely failed.", "Step 2: complete the copy.", "I need a key to get step 2 done."], "   "),
        (["第二步完成不了。", "I never finished step 2.", "第二次完成了。"], "   "),
        (["第一步完成了，开始第二步。"], "x> "),
        (["已完成了第 1、2 步。"], "xx "),
        (["Step 1 is not done.", "Once step 2 is done, I deploy.", "第三步完成后再通知。", "Is step 1 done?"], "   "),
    ],
)
def test_a_listed_plan_advances_as_the_agent_reports_its_steps(repo, said, marks):
    replies = ["Plan:\n1. Export the posts\n2. Convert to Markdown\n3. Deploy", *said, "x " * 2000, "Going on"]
    chat = [{"role": "user", "content": "Migrate the blog to the new host"}]
    for reply in replies:
        chat += [{"role": "assistant", "content": reply}, {"role": "user", "content": "ok"}]
    plan = sections(repo.memory.compress(chat, max_tokens=600, keep_recent=2))["plan"]
    assert "".join(line[1] for line in plan) == marks
