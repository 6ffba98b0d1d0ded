"""An invented web shop with a year of memories, for looking at the viewer."""

import json
import random
import subprocess
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from longmemo import LongMemo

_AREAS = {
    "payments": ("Stripe PayPal Alipay Avalara Radar", "charge.py refunds.py webhooks.py"),
    "db": ("PostgreSQL PgBouncer Alembic SQLAlchemy Patroni", "models.py session.py"),
    "web": ("React Tailwind Vite Storybook Playwright", "Cart.tsx Checkout.tsx theme.css"),
    "ops": ("Kubernetes Terraform Helm Grafana Sentry Docker", "cluster.tf alerts.yaml"),
    "jobs": ("Celery RabbitMQ Redis Flower", "emails.py retry.py"),
    "auth": ("OAuth JWT Keycloak WeChat", "tokens.py login.py"),
    "search": ("Elasticsearch Kibana Jieba", "indexer.py"),
}
_SENTENCES = {
    "fact": (
        "In staging, {a} and {b} share one set of {n} credentials",
        "The {b} adapter gives {a} {n} seconds before it times out",
        "线上 {a} 每分钟约有 {n} 次调用，高峰期依赖 {b}",
    ),
    "episode": (
        "Traced {n} failed requests from {a} to a stale {b} setting",
        "Upgraded {a}, and mended {n} tests that assumed the old {b} behaviour",
        "排查了 {a} 的 {n} 个告警，原因是 {b} 的配置没有同步",
    ),
    "lesson": ("Restart {a} only after {b} has drained, or up to {n} requests are lost",),
    "procedure": ("To rotate the {a} key: add the new one to {b}, wait {n} minutes, then revoke the old",),
}
# Days ago, text, why, file, and the relation to the decision before or to an earlier one.
_DECISIONS = (
    (350, "Take payments through PayPal Checkout", "It was the quickest to set up", "charge.py", None),
    (240, "Charge cards through Stripe Charges", "PayPal could not keep cards on file", "charge.py", -1),
    (96, "Charge cards through Stripe PaymentIntents", "Banks in the EU ask for 3-D Secure", "charge.py", -1),
    (80, "Only a signed Stripe webhook may mark an order as paid", "A redirect can be forged", "webhooks.py", 2),
    (61, "退款在 7 天内原路退回，统一走 Stripe 的退款接口", "财务只想对一份账", "refunds.py", 2),
    (33, "国内用户用 Alipay 付款，同样通过 Stripe 接入", "不想维护两套回调", "webhooks.py", 3),
)


def make(root: Path, size: int) -> LongMemo:
    root.mkdir(parents=True)
    _git(root, "init", "--quiet", "--initial-branch=main")
    _git(root, "config", "user.name", "Developer")
    _git(root, "config", "user.email", "developer@example.com")
    _commit(root, "README.md", "Start")
    memory = LongMemo.init(root)
    rows = root.with_suffix(".jsonl")
    rows.write_text("".join(json.dumps(row) + "\n" for row in _routine(size - len(_DECISIONS))), encoding="utf-8")
    memory.import_(rows)
    ids: list[str] = []
    for days, text, why, name, related in _DECISIONS:
        path = f"src/payments/{name}"
        replaced = ids[-1] if related == -1 else None
        ids.append(memory.remember(text, "decision", why=why, files=path, at=_ago(days), supersedes=replaced).id)
        if related not in (None, -1):
            memory.link(ids[-1], ids[related])
        _commit(root, path, text)
    memory.index()
    return memory


def _routine(count: int) -> Iterator[dict[str, object]]:
    pick = random.Random(0)
    for _ in range(count):
        [area] = pick.choices(list(_AREAS), range(len(_AREAS) + 2, 2, -1))
        names, files = map(str.split, _AREAS[area])
        [one] = pick.choices(names, [1 / rank for rank in range(1, len(names) + 1)])
        other = pick.choice([name for name in names if name != one])
        [kind] = pick.choices(list(_SENTENCES), (10, 9, 2, 1))
        yield {
            "text": pick.choice(_SENTENCES[kind]).format(a=one, b=other, n=pick.randint(2, 400)),
            "kind": kind,
            "files": [f"src/{area}/{pick.choice(files)}"] * (pick.random() < 0.4),
            "at": _ago(pick.triangular(1, 360, 40)).isoformat(),
        }


def _ago(days: float) -> datetime:
    return datetime.now(UTC) - timedelta(days=days)


def _commit(root: Path, path: str, message: str) -> None:
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    with open(root / path, "a", encoding="utf-8") as file:
        file.write(f"# {message}\n")
    _git(root, "add", path)
    _git(root, "-c", "commit.gpgsign=false", "commit", "--quiet", "--message", message)


def _git(root: Path, *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=root, check=True)
