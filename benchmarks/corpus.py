"""A seeded, synthetic store of coding memories at any size, and prompts that bear on it."""

import json
import random
import subprocess
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path

from longmemo import LongMemo

_COMMON = """service database cache queue deploy test build config client server request response error user session
    token index query schema migration worker job log metric alert retry timeout payment order invoice report search
    upload image email webhook cluster node release branch review lint bundle route handler model field table"""
_CHINESE = "数据库 缓存 队列 部署 测试 构建 配置 接口 用户 订单 支付 日志 告警 重试 超时 发布 分支 权限 报表 搜索"
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_KINDS = {"fact": 45, "episode": 30, "decision": 15, "lesson": 6, "preference": 2, "constraint": 2}
_FRAMES = (
    "The {} {} goes through the {} {}, so that {} and {} stay out of the {} {}.",
    "Keep {} {} apart from {} {}: the last {} {} broke the {} {}.",
    "We moved {} to {} {} after the {} {} failed on {} {} in {}.",
    "{}{}改用 {} {}，因为{}{}会影响 {} {}。",
)


class Corpus:
    """Words follow Zipf's law, as real ones do: a few are in most memories, and most are in a few."""

    def __init__(self, seed: int = 0) -> None:
        self._random = random.Random(seed)
        names = random.Random(0)
        rare = {"".join(names.choices(_SYLLABLES, k=3)) for _ in range(30_000)}
        self._words = [*_COMMON.split(), *_CHINESE.split(), *sorted(rare, key=lambda word: word[::-1])]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self._words) + 1)))

    def words(self, count: int) -> list[str]:
        return self._random.choices(self._words, cum_weights=self._weights, k=count)

    def sentence(self) -> str:
        return self._random.choices(_FRAMES, (3, 3, 3, 1))[0].format(*self.words(8))

    def prompt(self) -> str:
        return "can you look at why the {} {} fails when {} calls the {} {}?".format(*self.words(5))

    def rows(self, count: int, kind: str | None = None) -> Iterator[dict[str, str]]:
        start = datetime.now(UTC) - timedelta(days=365)
        for number in range(count):
            yield {
                "id": f"m{number}",
                "text": self.sentence(),
                "kind": kind or self._random.choices(list(_KINDS), list(_KINDS.values()))[0],
                "at": (start + timedelta(days=364 * number / count)).isoformat(),
                "session": f"s{number // 20}",
            }


def write_rows(path: Path, count: int, kind: str | None = None) -> Path:
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in Corpus().rows(count, kind))
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(lines)
    return path


def make_store(root: Path, count: int) -> LongMemo:
    """A new repository with `count` memories imported."""
    root.mkdir(parents=True)
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
    memory = LongMemo.init(root)
    memory.import_(write_rows(root.with_suffix(".jsonl"), count))
    return memory
