"""Editing JSON as text, so that its layout and comments stay as their owner wrote them."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

Dialect = Literal["JSON", "JSON with comments", "JSON5"]
Keys = tuple[str | int, ...]

_SPACE = " \t\r\n"
_GAP = re.compile(r"(?:[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_TOKEN = re.compile(r"""(?s)"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[\w$.+-]+""")
_JSON5_NUMBER = r"[+-]?(?:0[xX][\da-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|Infinity|NaN)"


@dataclass(frozen=True)
class _Item:
    key: str | int
    start: int
    node: "_Node"
    comma: int | None  # The one after it.


@dataclass(frozen=True)
class _Node:
    value: Any
    start: int
    end: int
    items: tuple[_Item, ...] = ()


class Document:
    """A JSON object. Raises ValueError, saying where, if the text is not one."""

    def __init__(self, text: str, dialect: Dialect) -> None:
        self._dialect = dialect
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._load(text if text.strip() else "{}" + self._newline)
        if not isinstance(self._root.value, dict):
            raise ValueError("it does not hold a JSON object")

    def get(self, *keys: str | int) -> Any:
        node = self._find(keys)
        return node.value if node else None

    def listed(self, *keys: str | int) -> list[Any]:
        """Empty unless a list stands there."""
        value = self.get(*keys)
        return value if isinstance(value, list) else []

    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, making the objects above it where they are missing."""
        if node := self._find(keys):
            if node.value != value:
                spread = "\n" in self.text[node.start : node.end]
                self._splice(node.start, node.end, self._render(value, self._margin(node.start) if spread else None))
        elif parent := self._find(keys[:-1]):
            self._add(self._require(parent, dict, keys[:-1]), f"{json.dumps(keys[-1])}: ", value)
        else:
            self.put(keys[:-1], {keys[-1]: value})

    def append(self, keys: Keys, value: Any) -> None:
        if node := self._find(keys):
            self._add(self._require(node, list, keys), "", value)
        else:
            self.put(keys, [value])

    def remove(self, keys: Keys) -> None:
        """Take a value out, and with it each container that this leaves empty."""
        parent = self._find(keys[:-1])
        if parent is None or (item := _item(parent, keys[-1])) is None:
            return
        if len(keys) > 1 and len(parent.items) == 1 and not self._has_comments(parent, item):
            self.remove(keys[:-1])
            return
        text, start, end = self.text, item.start, item.node.end
        if item.comma is not None:
            text = text[: item.comma] + text[item.comma + 1 :]
        gap = len(text[:start].rstrip(_SPACE))
        # Joining two lines could pull what follows into a comment.
        if "\n" not in text[gap:start] or not text[end:].partition("\n")[0].strip():
            start = gap
        text = text[:start] + text[end:]
        if item.comma is None and len(parent.items) > 1 and (comma := parent.items[-2].comma):
            text = text[:comma] + text[comma + 1 :]
        self._load(text)

    def is_empty(self) -> bool:
        return "".join(self.text.split()) == "{}"

    def _add(self, parent: _Node, label: str, value: Any) -> None:
        text, close = self.text, parent.end - 1
        at = len(text[:close].rstrip(_SPACE))
        last = parent.items[-1] if parent.items else None
        tail = text[last.node.end if last else parent.start : at]
        if last and "\n" not in text[parent.start : last.start] and "//" not in tail:
            added = " " + label + self._render(value, None)
        else:
            outer = self._margin(parent.start)
            margin = self._margin(last.start) if last else outer + self._indent()
            added = self._newline + margin + label + self._render(value, margin)
            if not last and "\n" not in text[at:close]:
                added += self._newline + outer
        if last and last.comma is None:
            self._splice(last.node.end, at, "," + tail + added)
        else:
            self._splice(at, at, added + ("," if last else ""))

    def _render(self, value: Any, margin: str | None) -> str:
        """On one line if there is no margin."""
        if margin is None:
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, ensure_ascii=False, indent=self._indent()).replace("\n", self._newline + margin)

    def _indent(self) -> str:
        return (self._margin(self._root.items[0].start) if self._root.items else "") or "  "

    def _margin(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _has_comments(self, parent: _Node, only: _Item) -> bool:
        return "/" in self.text[parent.start : only.start] + self.text[only.node.end : parent.end]

    def _require(self, node: _Node, shape: type, keys: Keys) -> _Node:
        if not isinstance(node.value, shape):
            raise ValueError(f"{'.'.join(map(str, keys))} should be {'an object' if shape is dict else 'a list'}")
        return node

    def _find(self, keys: Keys) -> _Node | None:
        node = self._root
        for key in keys:
            if (item := _item(node, key)) is None:
                return None
            node = item.node
        return node

    def _splice(self, start: int, end: int, text: str) -> None:
        self._load(self.text[:start] + text + self.text[end:])

    def _load(self, text: str) -> None:
        self.text = text
        try:
            self._root = self._parse(self._skip(0))
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        if (end := self._skip(self._root.end)) < len(text):
            raise self._fault(end)

    def _parse(self, start: int) -> _Node:
        text = self.text
        closing = {"{": "}", "[": "]"}.get(text[start : start + 1])
        if closing is None:
            return self._scalar(start, is_key=False)
        items: list[_Item] = []
        at = self._skip(start + 1)
        while not text.startswith(closing, at):
            if items and items[-1].comma is None:
                raise self._fault(at)
            key, value_at = self._key(at) if closing == "}" else (len(items), at)
            node = self._parse(value_at)
            after = self._skip(node.end)
            items.append(_Item(key, at, node, after if text.startswith(",", after) else None))
            at = self._skip(after + 1) if items[-1].comma else after
        if items and items[-1].comma and self._dialect != "JSON5":
            raise self._fault(items[-1].comma)
        values = {item.key: item.node.value for item in items}
        return _Node(values if closing == "}" else list(values.values()), start, at + 1, tuple(items))

    def _key(self, start: int) -> tuple[str, int]:
        """The key, and where its value starts."""
        key = self._scalar(start, is_key=True)
        colon = self._skip(key.end)
        if not isinstance(key.value, str) or not self.text.startswith(":", colon):
            raise self._fault(colon)
        return key.value, self._skip(colon + 1)

    def _scalar(self, start: int, is_key: bool) -> _Node:
        if (token := _TOKEN.match(self.text, start)) is None:
            raise self._fault(start)
        try:
            return _Node(json.loads(token[0]), start, token.end())
        except ValueError:
            quoted = token[0][0] in "'\""
            if self._dialect != "JSON5" or not (quoted or is_key or re.fullmatch(_JSON5_NUMBER, token[0])):
                raise self._fault(start) from None
        # Only names and paths are ever compared, so the rarer escapes and numbers need no exact reading.
        return _Node(re.sub(r"\\(\W)", r"\1", token[0][1:-1]) if quoted else token[0], start, token.end())

    def _skip(self, at: int) -> int:
        gap = _GAP.match(self.text, at)
        if gap and "/" in gap[0] and self._dialect == "JSON":
            raise self._fault(self.text.index("/", at))
        return gap.end() if gap else at

    def _fault(self, at: int) -> ValueError:
        line = self.text.count("\n", 0, at) + 1
        return ValueError(f"line {line} is not valid {self._dialect}")


def _item(node: _Node, key: str | int) -> _Item | None:
    """Of two with one name, the last is the one that counts."""
    return next((item for item in reversed(node.items) if item.key == key), None)
