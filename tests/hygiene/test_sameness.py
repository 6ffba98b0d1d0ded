import pytest
from hypothesis import given
from hypothesis import strategies as st

from longmemo.core.memory import Memory
from longmemo.hygiene.advice import are_related, read_lesson
from longmemo.hygiene.doubts import contradictions
from longmemo.hygiene.sameness import essence


def pairs(text):
    return [line.strip().split(" | ") for line in text.strip().splitlines()]


SAME = """
    We use PostgreSQL for the orders service. | use Postgres for orders service
    The API uses JWT | the  api use JWT!
    Please always run the tests before pushing | Run tests before pushing.
    Don't commit secrets | Never commit secrets
    Remember that the cache is per user | The cache is per user
    For styling, we use Tailwind | We use Tailwind for styling
    Add a retry to the webhook | Add retry to webhook
    Run `pnpm` in CI | Run pnpm in CI
    The build is slow, because of webpack | The build is slow because of webpack
    We decided to use MySQL as the main database | This project uses MySQL for our main database
    Postgres is the main database | The main database is PostgreSQL
    API rate limit: 100 requests a minute | The API rate limit is 100 requests a minute
    我们决定采用 MySQL 作为主数据库 | 项目用MySQL来做主数据库
    用户的头像上限为 5 MB | 用户头像的上限是5 MB
    我们使用 Redis 做缓存 | 用Redis做缓存。
    记住：数据库统一用 MySQL | 数据库采用 MySQL 吧
    不要提交密钥 | 请别提交密钥！
    這個項目使用緩存 | 用缓存
    端口是８０８０ | 端口是 8080
    Integration tests need Docker | Integration tests require Docker
    Deploys happen on Tuesdays | Deploys happen every Tuesday
    The user prefers dark mode in the editor | User prefers dark mode in their editor
    Logs are stored in /var/log/app | The logs are kept in /var/log/app
    The frontend is written in TypeScript | The front-end is written in TypeScript
    Run the linter before every commit | Make sure to run the linter prior to each commit
    CI runs on GitHub Actions | Our CI is running on GitHub Actions
    Images are resized by the worker | Images get resized by the worker
    **Feature flags** live in LaunchDarkly | Feature flags currently live in LaunchDarkly
    The timeout is 30 seconds | The timeout is set to 30s
    Retry three times, up to 5MB | Retry 3 times, up to 5 MB
    The team uses pnpm rather than npm | In this repo, we use pnpm instead of npm
    前端使用 React 框架 | 前端目前用的是 React 框架
    每周二发布新版本 | 每周二都会发布新版本
    日志保存在 /var/log 目录下 | 日志存放在 /var/log 目录
    提交前要先跑测试 | 提交之前必须先跑测试
    图片存放在对象存储中 | 图片存储在了对象存储里
    禁止提交密钥 | 不要提交密钥
"""
DIFFERENT = """
    The timeout is 30 seconds | The timeout is 60 seconds
    The limit is 1,000 | The limit is 1.000
    The offset is -5 | The offset is 5
    Use Python 3.11 | Use Python 3.1
    The share is 5% | The share is 5
    The limit is 5 MB | The limit is 5 Mb
    The area is 10² | The area is 102
    Retry if x > 3 | Retry if x < 3
    Alice owns billing | Bob owns billing
    Go with plan A first | Go with plan first
    Merge branch a before release | Merge branch before release
    Serve it over https | Serve it over http
    Read the users table | Read the user table
    Write it in C++ | Write it in C#
    Run ls -R | Run ls -r
    Run git add . | Run git add
    Ignore .env | Ignore env
    Use Redis for sessions | Do not use Redis for sessions
    The cache is not always warm | The cache is not warm
    No, retry on failure | No retry on failure
    We deploy on Friday | We deploy on Friday?
    The cache is shared | The cache was shared
    Prefer tabs over spaces | Prefer spaces over tabs
    Use pnpm, not npm | Use npm, not pnpm
    Copy from staging to production | Copy to staging from production
    Alice is the manager of Bob | Bob is the manager of Alice
    Retry at 1, 5 and 9 | Retry at 1 5 and 9
    Run it as admin | Run it for admin
    张三的经理是李四 | 李四的经理是张三
    超时是 30 秒 | 超时是 60 秒
    重试三次 | 重试五次
    张三负责支付 | 李四负责支付
    机房在成都 | 机房在成
    用 Redis 做缓存 | 不用 Redis 做缓存
    测试都不通过 | 测试不都通过
    不，用缓存 | 不用缓存
    不要用缓存 | 不用缓存吗
    用 pnpm 而不是 npm | 用 npm 而不是 pnpm
    订单服务调用支付服务 | 支付服务调用订单服务
    先迁移再测试 | 先测试再迁移
    The flag is `is` | The flag is `the`
    Pass `--wait 30s` | Pass `--wait 30 seconds`
    Wait 30s | Wait 30ms
    Retry three times | Retry two times
    We deploy on Fridays | We deploy on Friday
    Ignore **/build** | Ignore /build
    The cache is not currently shared | The cache is not shared
    Logs must be encrypted | Logs are encrypted
    美的是我们的客户 | 美是我们的客户
    日志写在当前目录 | 日志写在目录
    不需要缓存 | 不要缓存
    不得不用缓存 | 别用缓存
    每周在成都开会 | 每周在成开会
"""


@pytest.mark.parametrize(("one", "other"), pairs(SAME))
def test_these_say_the_same(one, other):
    assert essence(one) == essence(other)


@pytest.mark.parametrize(("one", "other"), pairs(DIFFERENT))
def test_these_do_not(one, other):
    assert essence(one) != essence(other)


WORDS = st.sampled_from(["cache", "Alice", "3", "30", "1.5", "not", "without", "over", "不", "三", "比", "src/a.py"])


@given(st.lists(WORDS, min_size=1, max_size=6), st.lists(WORDS, min_size=1, max_size=6))
def test_any_change_of_a_word_that_matters_or_of_their_order_is_a_difference(one, other):
    assert (essence(" ".join(one)) == essence(" ".join(other))) == (one == other)


@given(st.text(alphabet="a A`\"'.,:!？。，我们请的了 \n\tn't1²", max_size=20) | st.text(max_size=20))
def test_any_text_can_be_read(text):
    assert essence(text)
    assert list(contradictions([lesson(text, "1")])) == []


def lesson(text, id):
    return Memory(id, text, "lesson", 0.8, "2026-01-01T00:00:00.000Z", "", "repo", "team")


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Run migrations before the tests, or fixtures fail", "Run migrations before tests to avoid missing tables", 1),
        ("Run migrations before the tests", "Run migrations before the tests, or fixtures fail", 1),
        ("测试前要先跑迁移，否则夹具报错", "测试前要先跑迁移，因为缺少表", 1),
        ("Clear the build cache, or staging breaks", "Clear the build cache, or production breaks", 0),
        ("Clear the build cache; wait 5 seconds", "Clear the build cache; it takes about 10 minutes", 0),
        ("Clear the build cache", "Clear the build cache, unless it is Friday", 0),
        ("When the build cache breaks, restart", "When the build cache breaks, call support", 0),
    ],
)
def test_lessons_are_related_when_they_give_the_same_advice(one, other, expected):
    first, second = read_lesson(one), read_lesson(other)
    assert bool(first and second and first.advice == second.advice and are_related(first, second)) == expected


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Always mock the database in unit tests", "Never mock the database in unit tests", True),
        ("Retry failed webhooks, since they are flaky", "Do not retry failed webhooks", True),
        ("Run migrations before deploying", "Run migrations after deploying", True),
        ("Prefer mocks over stubs", "Prefer stubs over mocks", True),
        ("The pool size is 10", "The pool size is 20", True),
        ("单元测试要模拟数据库", "单元测试不要模拟数据库", True),
        ("Never touch migration 42", "Never touch migration 43", False),
        ("Run migrations before deploying", "Never run migrations after deploying", False),
        ("Mock the database in unit tests", "Never mock the database in integration tests", False),
    ],
)
def test_contradictions(one, other, expected):
    assert bool(list(contradictions([lesson(one, "1"), lesson(other, "2")]))) == expected
