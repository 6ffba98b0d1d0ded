"""Read a folder of architecture decision records, with their dates, statuses and links to each other."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from longmemo.core.errors import LongMemoError, UsageError
from longmemo.core.files import clean, decode
from longmemo.core.memory import Draft
from longmemo.core.times import stamp
from longmemo.importers.record_links import Catalogue, Relation, relations
from longmemo.text.dates import parse_time
from longmemo.text.input_files import read_bytes, walk
from longmemo.text.record_header import Header, read_header

SUFFIXES = (".md", ".markdown", ".mdx", ".adoc", ".rst", ".txt")

_MAX_MEGABYTES = 1
_NOT_A_RECORD = (
    r"(?:readme|_?index|toc|summary|source|changelog|contributing|licen[sc]e|目[录錄]|索引)(?:[._-][a-z]{2}(?:[_-]\w+)?)?"
    r"|(?:[\W\d_]|x{3,}|n{3,}|m?adr|decision|record)*+(?:templates?(?:[_-](?:bare|minimal|short|full))*|模[板版]|範本)"
    r"|(?:adr[_-]?)?(?:0+[_-](?:index|readme|toc|.*template)|(?:x{3,}|n{3,})[_-].*)"
)
_DATED = r"((?:19|20)\d\d)-?(0[1-9]|1[0-2])-?([0-3]\d)(?!\d)"
_NUMBERED = r"(?:(?:m?adr|dr|decision)[ _-]?)?(\d{1,6})(?![\da-z])"


class Record(NamedTuple):
    path: str
    draft: Draft
    supersedes: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    related: tuple[str, ...] = ()


def read_folder(folder: str, now: datetime, among: list[str] | None = None) -> tuple[list[Record], list[str]]:
    """The records under `folder` in order of path, and a line for each problem. Other documents are passed over."""
    root = Path(folder)
    if not root.is_dir():
        raise LongMemoError(f"{folder} is not a folder. Name the folder that holds the decision records.")
    problems: list[str] = []
    headers = {}
    for file in sorted(_candidates(root, problems) if among is None else _eligible(root, among)):
        path = clean(file.relative_to(root).as_posix())
        header = _read(file, path, problems)
        if header and (is_numbered(path) or header.status or header.has_decision):
            headers[path] = header
    return _records(headers, now, problems), problems


def read_file(path: str, now: datetime) -> tuple[list[Record], list[str]]:
    """As `read_folder`, for one file, which is taken for a record whatever its name."""
    problems: list[str] = []
    name = clean(Path(path).name)
    header = _read(Path(path), name, problems)
    return _records({name: header} if header else {}, now, problems), problems


def _candidates(root: Path, problems: list[str]) -> Iterator[Path]:
    for parent, folders, names in walk(root, problems):
        folders[:] = [name for name in folders if name[0] != "." and name.lower() not in ("node_modules", "templates")]
        yield from _eligible(root, [os.path.join(parent, name) for name in names if name[0] != "."])


def _eligible(root: Path, paths: list[str]) -> Iterator[Path]:
    for file in map(Path, paths):
        relative = file.relative_to(root)
        if file.suffix.lower() not in SUFFIXES or re.fullmatch(_NOT_A_RECORD, _name(relative.as_posix())):
            continue
        # A link to a file inside the folder would only be a second copy of it.
        if not file.is_symlink() and file.is_file() and "templates" not in map(str.lower, relative.parts):
            yield file


def is_record_folder(name: str) -> bool:
    return re.search(r"(?:^|[\W_])(?:m?adrs?|decisions?)(?:$|[\W_])|[决決]策", name.lower()) is not None


def is_numbered(path: str) -> bool:
    return _number(path) is not None or re.match(_DATED + r"[ _-]\D", _name(path)) is not None


def is_surely_record(path: str, text: str) -> bool:
    """Records are shared with the team, so a dated diary entry or a numbered chapter must not pass for one."""
    header = read_header(text)
    in_series = _number(path) is not None
    decided = header.status not in (None, "proposed")
    named = re.match(r"m?adr[ _-]?\d|0\d{3}[ _-]", _name(path))
    return bool(named or (header.has_decision and (header.status or in_series)) or (decided and in_series))


def _name(path: str) -> str:
    """A record with pictures is often the README of a folder that bears its name."""
    file = PurePosixPath(path.lower())
    in_own_folder = file.stem in ("readme", "index") and re.match(rf"(?:{_NUMBERED}|{_DATED})[ _-]\D", file.parent.name)
    return file.parent.name if in_own_folder else file.stem


def _number(path: str) -> int | None:
    numbered = None if re.match(_DATED, _name(path)) else re.match(_NUMBERED, _name(path))
    return int(numbered[1]) if numbered else None


def _read(file: Path, path: str, problems: list[str]) -> Header | None:
    try:
        header = read_header(clean(decode(read_bytes(file, "The file", _MAX_MEGABYTES), "The file")))
    except LongMemoError as error:
        problems.append(f"{path}: {error}")
        return None
    if not header.text and _number(path) is not None:
        problems.append(f"{path}: The record is empty. Write it or remove the file.")
    return header if header.text else None


def _records(headers: dict[str, Header], now: datetime, problems: list[str]) -> list[Record]:
    catalogue = Catalogue({path: _number(path) for path in headers})
    said: defaultdict[Relation, set[tuple[str, str]]] = defaultdict(set)
    for path, header in headers.items():
        for relation, target in relations(path, header, catalogue):
            said[relation].add((path, target))
    amending = said[Relation.AMENDS] | _reversed(said[Relation.AMENDED_BY])
    # A proposal replaces nothing until it is accepted, unless the older record already says so.
    claimed = {pair for pair in said[Relation.SUPERSEDES] if headers[pair[0]].status not in ("proposed", "rejected")}
    claimed -= {pair for pair in claimed if headers[pair[1]].partly_superseded and pair in amending}
    replacing = _without_circles(claimed | _reversed(said[Relation.SUPERSEDED_BY]), problems)
    depending = (amending | said[Relation.DEPENDS_ON]) - replacing
    mentioning = set().union(*said.values()) - replacing - depending
    replaced = {older for _, older in replacing}
    links = [_by_origin(pairs) for pairs in (replacing, depending, mentioning)]
    return [
        Record(path, _draft(path, header, path in replaced, now, problems), *(tuple(kind[path]) for kind in links))
        for path, header in headers.items()
    ]


def _reversed(pairs: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    return {(target, origin) for origin, target in pairs}


def _by_origin(pairs: Iterable[tuple[str, str]]) -> defaultdict[str, list[str]]:
    targets = defaultdict(list)
    for origin, target in sorted(pairs):
        targets[origin].append(target)
    return targets


def _without_circles(pairs: set[tuple[str, str]], problems: list[str]) -> set[tuple[str, str]]:
    """Records that replace each other would all vanish, so the later one stands."""
    kept = {(newer, older) for newer, older in pairs if _order(newer) > _order(older)}
    replaces = _by_origin(kept)
    for newer, older in sorted(pairs - kept):
        reached, waiting = set(), [older]
        while waiting:
            reached.add(path := waiting.pop())
            waiting += set(replaces[path]) - reached
        if newer in reached:
            problems.append(f"{newer}: It and {older} supersede each other. Correct the status of one of them.")
        else:
            kept.add((newer, older))
            replaces[newer].append(older)
    return kept


def _order(path: str) -> tuple[int, str]:
    return _number(path) or 0, path


def _draft(path: str, header: Header, replaced: bool, now: datetime, problems: list[str]) -> Draft:
    dated = re.match(_DATED, _name(path))
    written = header.date or ("-".join(dated.groups()) if dated else None)
    at = None
    try:
        at = stamp(_date(written, now)) if written else None
    except UsageError as error:
        problems.append(f"{path}: {error} The record is imported without its date.")
    spelt = re.sub(r"[_-]+", " ", re.sub(f"^(?:{_DATED}|{_NUMBERED})", "", _name(path))).strip()
    status = "superseded" if replaced else header.status
    return Draft(header.text, "decision", at=at, source=path, title=header.title or spelt or None, status=status)


def _date(written: str, now: datetime) -> datetime:
    """A remark may follow the date: `2024-03-05 (revised in May)`."""
    if not re.search(r"\d{4}|[〇零].{2}年", written):
        raise UsageError(f"The date {written[:80]!r} has no four-digit year. Write it like 2024-03-05.")
    try:
        return parse_time(written, now)
    except UsageError:
        first = re.match(r"\W*(\d{4}[-/.]\d\d?[-/.]\d\d?(?!\d)|[^(（;；#\]]+)", written)
        return parse_time(first[1].rstrip(" .。") if first else written, now)
