"""Small samples of what other tools write."""

import json


def lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def claude_code(*prompts, session="s1", cwd=None, day=1):
    rows = []
    for n, text in enumerate(prompts):
        common = {"sessionId": session, "cwd": cwd, "timestamp": f"2025-03-0{day}T09:0{n}:00.000Z"}
        question = {"type": "user", "uuid": f"u{n}", "parentUuid": f"a{n - 1}" if n else None}
        reply = {"type": "assistant", "uuid": f"a{n}", "parentUuid": f"u{n}"}
        rows.append(common | question | {"message": {"role": "user", "content": text}})
        rows.append(common | reply | {"message": {"role": "assistant", "content": [{"type": "text", "text": "Done."}]}})
    return lines(*rows)


def codex(text):
    at = {"timestamp": "2025-03-02T09:00:00.000Z"}
    message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
    return lines(
        at | {"type": "session_meta", "payload": {"id": "c1"}}, at | {"type": "response_item", "payload": message}
    )


def gemini_cli(text):
    message = {"id": "m1", "timestamp": "2025-03-03T09:00:00.000Z", "type": "user", "content": [{"text": text}]}
    return lines({"sessionId": "g1", "projectHash": "abc", "kind": "main"}, message)


def mem0(text, user="ann", key="m-1", updated=None):
    row = {"id": key, "memory": text, "hash": "0", "metadata": {"topic": "food"}, "user_id": user}
    return row | {"created_at": "2025-01-05T01:00:00.123456-08:00", "updated_at": updated}


def entity(name, *observations):
    return {"type": "entity", "name": name, "entityType": "service", "observations": observations}


def exchange(query, level="l2"):
    return {"level": level, "query": query, "response": "记住了", "timestamp": "2026-03-09T10:30:00"}


RELATION = {"type": "relation", "from": "Billing", "to": "Ledger", "relationType": "depends_on"}
KNOWLEDGE = {"ts": "2026-04-02T08:00:00Z", "project": "shop", "title": "导出乱码", "content": "zebrafish 文件要加 BOM"}
PROFILE = {
    "tech_stack": ["Python", "Vue 3"],
    "language": "zh-CN",
    "work_style": {"confirm_first": True, "long_answers": False},
    "observed_patterns": ["Reviews zebrafish diffs, then runs the tests"],
}
NOTE = """---
title: Billing
type: note
permalink: services/billing
tags:
- money
created: 2025-02-03T10:00:00Z
---

# Billing

## Observations
- [decision] Invoices are numbered by zebrafish #tax (the auditor asked)
- [tech] 金额以分为单位

## Relations
- depends_on [[Ledger]]
- relates_to [[Nowhere]]
"""

# For each format: a file's name, and content in which exactly one memory says "zebrafish".
SAMPLES = {
    "instructions": ("rules.mdc", "---\nglobs: *.ts\n---\n# Rules\n\n- Never import zebrafish\n- 提交前运行测试\n"),
    "claude-code-memory": (
        "tests.md",
        "---\nname: tests\ndescription: How to test\ntype: feedback\n---\nUse zebrafish.\n\n**Why:** 模拟会掩盖错误\n",
    ),
    "basic-memory": ("billing.md", NOTE),
    "markdown": ("2025-01-02-call.md", "# Call\n\nThe zebrafish launch moved.\n\n## 后续\n\n周五再确认。\n"),
    "decision-records": ("0001-fish.md", "# 1. Fish\n\n## Status\n\nAccepted\n\n## Decision\n\n使用 zebrafish.\n"),
    "jsonl": ("rows.jsonl", lines({"id": 1, "text": "Feed the zebrafish"}, {"text": "周二发布", "at": "2024-03-05"})),
    "mem0": ("all.json", json.dumps({"results": [mem0("Keeps zebrafish"), mem0("喜欢茶", key="m-2")]}, indent=2)),
    "mcp-memory": ("memory.jsonl", lines(entity("Billing", "Runs on zebrafish"), entity("Ledger", "只追加"), RELATION)),
    "ultra-memory": ("knowledge_base.jsonl", lines(KNOWLEDGE | {"tags": ["csv"]})),
    "ultra-memory-profile": ("user_profile.json", json.dumps(PROFILE, indent=2)),
    "mi-memorystack": ("ann.jsonl", lines(exchange("我喜欢 zebrafish"), exchange("我是医生", "l1"))),
    "claude-code": ("s1.jsonl", claude_code("We decided to use zebrafish for the queue.", "Run the tests")),
    "codex": ("rollout.jsonl", codex("Never deploy zebrafish on Fridays.")),
    "gemini-cli": ("session.jsonl", gemini_cli("我们决定用 zebrafish 做缓存。")),
}


TEMPLATES = {
    "nygard": "# 7. Use Redis\n\nDate: 2024-03-05\n\n## Status\n\nAccepted\n\n## Context\n\nStatus: rejected ideas\n",
    "madr-2": "# Use Redis\n\n* Status: accepted <!-- optional -->\n* Deciders: team\n* Date: 2024-03-05\n\n## Context",
    "madr-4": '---\n# optional\nstatus: "accepted"\ndate: 2024-03-05\n---\n\n# Use Redis\n\n## Decision Outcome\n',
    "toml": '+++\ntitle = "ADR 7: Use Redis"\nstatus = "Approved"\ndate = 2024-03-05\n+++\nBecause.',
    "bold": "# ADR-007 - Use Redis\n\n**Status:** ✅ Accepted | **Date:** March 5, 2024 (revised in May)\n",
    "chinese": "# ADR-0007：Use Redis\n\n- **状态**：已接受\n- **日期**：2024年3月5日\n\n## 背景\n",
    "traditional": "# 0007 Use Redis\n\n## 一、狀態 (Status)\n\n已採納\n\n## 日期\n\n2024/3/5\n",
    "table-rows": "# Use Redis\n\n| | |\n|---|---|\n| **Status** | Accepted |\n| Date | 2024-03-05 |\n",
    "table-head": "# Use Redis\n\n| Status | Accepted |\n|---|---|\n| Date | 2024-03-05 |\n",
    "table-columns": "# Use Redis\n\n| 日期 | 作者 | 状态 |\n|:--|--|--|\n| 2024-03-05 | 团队 | 已通过 |\n",
    "underlined": "7. Use Redis\n============\n\n:Date: 5 March 2024\n\nStatus\n------\n\nAccepted\n",
    "asciidoc": "= Use Redis\n\n== Status\n\nAccepted on 2024-03-05\n",
    "history": "# Use Redis\n\nDate: 2024-03-05\n\n**Status**\n\n- Proposed\n- Accepted\n\nWe rejected memcached.\n",
    "headings": "# Use Redis\n## Date: 2024-03-05\n## Status: Accepted\n```\n# Status: rejected\n```\n",
}
