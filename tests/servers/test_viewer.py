import json
import os
import random
import re
import shutil
from datetime import datetime, timedelta
from itertools import combinations
from pathlib import Path

import pytest
import time_machine
from playwright.sync_api import expect, sync_playwright
from web_server import serving

from longmemo.servers.web import assets

pytestmark = pytest.mark.thorough

OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
VIEWS = ("search", "graph", "timeline", "review", "prompts", "spending")

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        (pytest.fail if os.environ.get("CI_NEEDS_ALL") else pytest.skip)("There is no `chromium` on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*OFFLINE.split(), "--disable-gpu"])


@pytest.fixture
def api(repo):
    with serving(repo.root) as client:
        yield client


@pytest.fixture
def locale():
    return "en-US"


@pytest.fixture
def page(browser, api, locale):
    """It fails the test on a script error, a breach of the page's policy, or a request that leaves the server."""
    with browser.new_context(viewport={"width": 1400, "height": 850}, base_url=api.url, locale=locale) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda asked: asked.url.startswith(api.url) or faults.append(asked.url))
        yield page
    assert faults == []


def enter(page, api, view="search"):
    page.goto(f"/#token={api.token}")
    page.get_by_role("link", name=view).click()


def test_search_says_why_each_result_matched(repo, api, page):
    charge = repo.memory.remember("Charge cards through Stripe", "decision")
    refund = repo.memory.remember("退款在七天内原路退回", "decision")
    repo.memory.link(refund.id, charge.id)
    repo.memory.remember("Logs rotate daily")
    enter(page, api)
    expect(page.locator(".memory")).to_have_count(3)
    assert api.token not in page.url

    page.get_by_role("searchbox").fill("退款")
    expect(page.locator("mark")).to_have_text(["退款"])
    first, second = page.locator(".memory").all()
    expect(first.locator(".reasons")).to_contain_text("Words退款")
    expect(first.locator(".text")).to_have_attribute("lang", "zh-Hans")
    expect(second.locator(".reasons")).to_contain_text("via a dependency")

    page.reload()
    expect(page.locator("mark")).to_have_text(["退款"])
    for key in ("ArrowDown", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#details > .text")).to_have_text(charge.text)
    expect(page.locator("#details .links")).to_contain_text(refund.text)
    page.keyboard.press("Escape")
    expect(page.locator("#details")).to_be_hidden()
    expect(second).to_be_focused()


def test_markup_stays_text_in_every_view(repo, api, page):
    markup = '<img src=x onerror="alert(1)"></p><script>alert(2)</script>'
    repo.memory.propose(f"Escape {markup} in titles", "constraint", why=markup, files="<img>.py")
    repo.memory.record_spending(1.7, purpose=markup)
    repo.prompt(f"how do we escape {markup} in titles?")
    enter(page, api)
    for view in VIEWS:
        page.get_by_role("link", name=view, exact=False).first.click()
        expect(page.locator(f"[data-view={view}]")).to_contain_text(markup)
        if view != "spending":
            page.locator("main [data-item]").first.press("Enter")
            expect(page.locator("#details")).to_contain_text(markup)
        assert page.locator("main img, main script, #details img, #details script").count() == 0


def test_the_inbox_keeps_edits_and_forgets(repo, api, page):
    old = repo.memory.remember("Cache in Memcached", "decision")
    for text in ("Cache in Redis", "Cache nothing"):
        repo.memory.remember(text, "decision", supersedes=old.id)
    for text in ("Use pnpm", "Use tabs", "Deploy on Fridays"):
        repo.memory.propose(text, "decision")
    enter(page, api, "review")
    cards = page.locator(".pending")

    def card(text):
        return cards.filter(has=page.locator(".text", has_text=text))

    expect(card("Cache in Redis").locator(".rival")).to_contain_text("Cache nothing")
    card("Cache in Redis").get_by_role("button", name="Keep").click()
    expect(cards).to_have_count(3)
    card("Deploy on Fridays").get_by_role("button", name="Forget").click()
    expect(cards).to_have_count(2)
    expect(card("Use tabs")).to_be_focused()
    page.keyboard.press("e")
    page.get_by_label("New wording").fill("缩进用空格")
    page.keyboard.press("Enter")
    expect(cards).to_have_count(1)
    expect(page.locator(".badge")).to_have_text("1")
    page.keyboard.press("y")
    expect(page.locator("main")).to_contain_text("Nothing waits for review")

    assert sorted(repo.texts()) == ["Cache in Redis", "Use pnpm", "缩进用空格"]
    assert repo.memory.review() == []


def test_a_proposed_deletion_is_forgotten_and_can_be_remembered_again(repo, api, page):
    with time_machine.travel(datetime.now() - timedelta(days=800)):
        repo.memory.remember("The old printer is on floor two", importance=0.1)
    for days in (400, 0):
        with time_machine.travel(datetime.now() - timedelta(days=days)):
            repo.memory.hygiene(deep=True)
    enter(page, api, "review")
    expect(page.locator(".ground .label")).to_have_text(["Proposed for deletion"])

    page.get_by_role("button", name="Forget").dblclick()
    expect(page.locator("main")).to_contain_text("Nothing waits for review")
    assert repo.texts() == []
    expect(page.get_by_role("button", name="Remember again")).to_be_visible()
    page.keyboard.press("u")
    expect(page.locator("#toast")).to_have_text("Remembered again.")
    assert repo.texts() == ["The old printer is on floor two"]


def test_the_slider_shows_what_held_then(repo, api, page):
    old = repo.memory.remember("Deploy to Heroku", "decision", at="2024-01-10T12:00")
    repo.memory.remember("Deploy to Fly", "decision", at="2024-01-12T12:00", supersedes=old.id)
    enter(page, api, "timeline")
    shown = page.locator(".memory .text")
    expect(shown).to_have_text(["Deploy to Fly"])

    page.get_by_role("slider").press("Home")
    expect(page.locator("main")).to_contain_text("Nothing at that time")
    page.keyboard.press("ArrowRight")
    expect(shown).to_have_text(["Deploy to Heroku"])
    expect(page.locator(".period")).to_contain_text("Jan 10, 2024")
    expect(page.locator(".memory")).to_contain_text("superseded Jan 12, 2024")


def test_the_graph_of_a_large_store_is_readable(repo, api, page):
    pick, names = random.Random(0), [f"Service{n}" for n in range(90)]
    rows = ({"text": "Call {} before {} in case {n}".format(*pick.sample(names, 2), n=n)} for n in range(5000))
    repo.write({"rows.jsonl": "\n".join(map(json.dumps, rows))})
    repo.memory.import_(repo.root / "rows.jsonl")
    old = repo.memory.remember("Poll from Service7", "decision")
    repo.memory.remember("Stream from Service7", "decision", files="stream.py", supersedes=old.id)
    commit = repo.commit({"stream.py": "import asyncio\n"})
    enter(page, api, "graph")

    def assert_readable():
        boxes = page.locator(".node").evaluate_all("nodes => nodes.map(node => node.getBoundingClientRect().toJSON())")
        assert 8 <= len(boxes) <= 40
        assert all(0 <= box["left"] < box["right"] <= 1400 and 0 <= box["top"] < box["bottom"] <= 850 for box in boxes)
        for a, b in combinations(boxes, 2):
            assert (
                a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
            )
        assert (
            page.locator(".node").first.evaluate("node => node.getBoundingClientRect().width / node.offsetWidth") > 0.8
        )

    expect(page.locator(".bubble")).to_have_count(40)
    assert_readable()
    page.get_by_role("searchbox").fill("service7")
    page.locator(".choices a", has=page.get_by_text("Service7", exact=True)).click()
    expect(page.locator(".pill.focus")).to_contain_text("Service7")
    assert_readable()
    expect(page.locator(".note.ended")).to_contain_text(old.text)
    expect(page.locator(".wires text")).to_have_text(["replaces"])
    expect(page.locator(".pill[data-type=commit]")).to_contain_text(commit[:8])
    for key, number in (("n", 2), ("p", 1)):
        page.keyboard.press(key)
        expect(page.locator(".trail")).to_contain_text(f"page {number} of")
    page.locator(".pill[data-type=file]").click()
    expect(page.locator(".pill.focus")).to_have_text("stream.py")
    page.locator(".note", has_text="Stream from").click()
    expect(page.locator("#details .versions span")).to_have_text(["Stream from Service7", old.text])


def test_an_edit_that_loses_a_secret_says_so(repo, api, page):
    repo.memory.remember("The gate is locked at night")
    enter(page, api)
    page.locator("main [data-item]").first.press("Enter")
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("New wording").fill("The gate code is 482913")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_contain_text("1 secret was replaced by [redacted]")
    assert repo.texts() == ["The gate code is [redacted]"]


def test_prompts_and_spending_show_what_happened(repo, api, page):
    given = repo.memory.remember("The cart total is kept in cents", "decision")
    repo.prompt("how is the cart total kept?")
    repo.memory.record_spending(51)
    enter(page, api, "prompts")
    expect(page.locator(".turn header")).to_contain_text("how is the cart total kept?")
    page.locator(".given button", has_text=given.text).click()

    page.get_by_role("button", name="Edit").click()
    page.get_by_label("New wording").fill("The cart total is kept in mills")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_contain_text("Memory is read-only until")
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Forget").click()
    expect(page.locator(".given")).to_have_text("1 memory forgotten since")

    page.keyboard.press("6")
    expect(page.locator(".gauge", has_text="This month")).to_contain_text("$51.00 of $50.00")
    expect(page.locator(".notice")).to_contain_text("read-only")


def test_an_empty_store_a_wrong_token_and_a_lost_server_explain_themselves(api, page):
    page.goto("/")
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("That token is not this server's")
    page.get_by_label("Token").fill(api.token)
    page.keyboard.press("Enter")
    for view in VIEWS:
        page.get_by_role("link", name=view).click()
        expect(page.locator(f"[data-view={view}] .empty h2")).to_contain_text("No")

    page.route("**/viewer/review*", lambda route: route.abort())
    page.keyboard.press("4")
    expect(page.get_by_role("alert")).to_contain_text("Run longmemo serve again")


def test_scopes_and_themes_can_be_switched(repo, api, page):
    repo.memory.remember("Ours")
    repo.memory.remember("Theirs", scope="user:张三")
    page.emulate_media(color_scheme="dark")
    enter(page, api)
    expect(page.locator(".memory .text")).to_have_text(["Ours"])
    page.get_by_label("Scope").select_option("user:张三")
    expect(page.locator(".memory .text")).to_have_text(["Theirs"])

    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 19, 24)")
    page.get_by_role("button", name="light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 247, 245)")


def test_a_confined_token_sees_its_own_scope_alone(repo, api, page):
    repo.memory.remember("Ours")
    repo.memory.remember("Theirs", scope="user:a")
    enter(page, api.confined_to("user:a"))
    expect(page.locator(".memory .text")).to_have_text(["Theirs"])
    expect(page.get_by_label("Scope")).to_have_count(0)
    page.get_by_role("link", name="spending").press("Enter")
    expect(page.locator("main")).to_contain_text("only the main token can see it")
    expect(page.locator("main")).to_be_focused()


@pytest.mark.parametrize("locale", ["zh-CN"])
def test_a_chinese_browser_gets_chinese_labels(repo, api, page):
    repo.memory.propose("退款在七天内原路退回", "decision")
    page.goto(f"/#token={api.token}")
    labels = {
        "搜索": "决策",
        "图谱": "点击打开",
        "时间线": "现有 1 条记忆",
        "待审": "新捕获",
        "提示词": "还没有",
        "花费": "本月",
    }
    for view, label in labels.items():
        page.get_by_role("link", name=view).click()
        expect(page.locator("main")).to_contain_text(label)
        expect(page.locator("main")).not_to_contain_text(re.compile(r"\b(?:the|of|memor\w+|ago)\b"))
    expect(page.locator("html")).to_have_attribute("lang", "zh-Hans")


def test_every_label_has_its_chinese_with_the_same_blanks():
    static = Path(assets.__file__).parent / "static"
    table = (static / "chinese.js").read_text(encoding="utf-8")
    pairs = re.findall(r"""(?m)^  (?:"(.+)"|'(.+)'|(\w+)):\s+["'](.+)["'],$""", table)
    chinese = {"".join(english): worded for *english, worded in pairs}
    code = "".join(path.read_text(encoding="utf-8") for path in static.rglob("*.js") if path.name != "words.js")
    used = {label for _, label in re.findall(r"""\bt\(\s*(["'])(.+?)\1""", code)}

    assert len(used) > 100
    assert used - chinese.keys() == set()
    for english, worded in chinese.items():
        assert sorted(re.findall(r"{\d}", english)) == sorted(re.findall(r"{\d}", worded))
