"""What a generated coding session keeps when it is compressed again and again as it grows.

The baseline keeps the newest messages that fit the same budget.
"""

import argparse
import json
import os
import random
import tempfile
import time
from typing import Any

from longmemo import LongMemo
from longmemo.providers import tokens

GOAL = "Move the billing service from the monolith into its own package, keeping its tests green."
RULES = [
    "We decided to use Postgres for the ledger.",
    "Never log card numbers.",
    "I prefer pytest over unittest.",
    "We decided to use Kafka for invoice events.",
    "Always run the migrations in a transaction.",
]
Message = dict[str, Any]


def tool(id: str, name: str, arguments: dict[str, Any], output: str) -> list[Message]:
    call = {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": id, "content": output},
    ]


def turn(number: int, chance: random.Random) -> tuple[list[Message], dict[str, list[str]]]:
    """Its messages, and what a reader must still be able to find afterwards."""
    module, rule = f"part{number}", RULES[number // 5] if number % 5 == 0 and number < 5 * len(RULES) else ""
    source = "\n".join(f"def step_{n}(order): return order.total * {chance.random():.4f}" for n in range(150))
    log = "\n".join(f"tests/test_{module}.py::test_{n} PASSED" for n in range(chance.randint(40, 160)))
    error = f"KeyError: 'field{number}'" if number % 10 == 3 else ""
    outcome = f"Exit code: {int(bool(error))}\n{log}\n{error}"
    messages = [
        {"role": "user", "content": f"{f'Now move {module} over, with its tests.' if number else GOAL} {rule}"},
        *tool(f"r{number}", "Read", {"file_path": f"monolith/{module}.py"}, source),
        *tool(f"e{number}", "Write", {"file_path": f"billing/{module}.py", "content": source[:600]}, "Written."),
        *tool(f"t{number}", "Bash", {"command": f"pytest tests/test_{module}.py"}, outcome),
        {"role": "assistant", "content": f"Moved {module} into the billing package."},
    ]
    planted = {"goal": GOAL * (not number), "rules": rule, "edited files": f"billing/{module}.py", "failures": error}
    return messages, {kind: [text] * bool(text) for kind, text in planted.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=60)
    parser.add_argument("--every", type=int, default=10, help="turns between compressions")
    parser.add_argument("--max-tokens", type=int, default=8000)
    options = parser.parse_args()
    os.environ.update(LONGMEMO_DAEMON="0", LONGMEMO_MODEL="off")
    count, chance, seconds = tokens.counter(), random.Random(1), 0.0
    whole: list[Message] = []
    context: list[Message] = []
    wanted: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LONGMEMO_HOME"] = os.path.join(folder, "home")
        with LongMemo.init(folder) as memory:
            for number in range(options.turns):
                messages, planted = turn(number, chance)
                whole, context = whole + messages, context + messages
                wanted = {kind: wanted.get(kind, []) + texts for kind, texts in planted.items()}
                if (number + 1) % options.every == 0 or number + 1 == options.turns:
                    started = time.perf_counter()
                    context = memory.compress(context, options.max_tokens, 4).messages
                    seconds += time.perf_counter() - started
            stored = len(memory.list())
    newest, room = [], options.max_tokens
    for message in reversed(whole):
        if (room := room - count(json.dumps(message))) < 0:
            break
        newest.append(message)
    print(f"{len(whole)} messages, {count(json.dumps(whole)):,} tokens; {stored} memories; {seconds:.1f} s compressing")
    for name, kept in (("compress", json.dumps(context)), ("newest messages", json.dumps(newest))):
        found = (f"{kind} {sum(text in kept for text in texts)}/{len(texts)}" for kind, texts in wanted.items())
        print(f"{name}: {count(kept):,} tokens; {', '.join(found)}")


if __name__ == "__main__":
    main()
