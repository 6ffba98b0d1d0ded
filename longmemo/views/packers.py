"""Whether npm, hatchling or Docker would ship a file of ours. None of them reads `.git/info/exclude`.

This is on the hook's path, and reads their patterns only roughly. In doubt, a file counts as shipped.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from longmemo.core import files

_CONTAINER_WORDS = ("dockerfile", "containerfile", ".dockerignore", ".containerignore")


def is_for_containers(name: str) -> bool:
    return name.lower().endswith(_CONTAINER_WORDS) or name.rpartition("/")[2].startswith("Dockerfile")


def container_files(root: str, elsewhere: list[str]) -> list[str]:
    """The Dockerfiles and their ignore files: all at the root, and those of `elsewhere` that exist."""
    found = filter(is_for_containers, (*files.names_in(root), *elsewhere))
    return sorted({name for name in found if os.path.isfile(os.path.join(root, name))})


def container_ignores(containers: list[str]) -> list[str]:
    """Those that can apply to the root. A plain .dockerignore further down is for another context."""
    own = (name for name in containers if name.endswith("ignore") and "/." not in name)
    return [*dict.fromkeys([".dockerignore", *own])]


def shipped(root: str, folder: str, names: dict[str, str], tracked: list[str]) -> dict[str, str]:
    """Which of `names` would be shipped, and by what file. Their keys are the patterns that should leave them out."""
    return {
        name: source
        for source, lines in _listings(root, folder, container_files(root, tracked))
        for pattern, name in names.items()
        if not _leaves_out(lines, name, {name, pattern, name.partition("/")[0], "*", "**"})
    }


def _listings(root: str, folder: str, containers: list[str]) -> Iterator[tuple[str, list[str]]]:
    """What each tool goes by, as the lines of a .gitignore."""
    if package := _text(root, "package.json"):
        source = ".npmignore" if os.path.exists(os.path.join(root, ".npmignore")) else ".gitignore"
        lines = _text(root, source).splitlines()
        with suppress(ValueError):
            match json.loads(package):
                case {"files": list(chosen)}:
                    source, lines = "package.json", ["*", *(f"!{each}".removeprefix("!!") for each in chosen)]
        # An ignore file in our folder has the last word, except over a file that is named in full.
        nested = _text(root, f"{folder}/.npmignore") or _text(root, f"{folder}/.gitignore")
        named = [line for line in lines if line.startswith("!") and line.endswith(".md") and "*" not in line]
        named = [line for line in named if f"{folder}/" in line]
        yield source, [*lines, *(folder + line for line in nested.splitlines() if line.startswith("/")), *named]
    for source in ("pyproject.toml", "hatch.toml"):
        if (text := _text(root, source)) and "hatch" in source + text:
            yield _hatch(root, source, text)
    for source in container_ignores(containers) if containers else ():
        yield source, _text(root, source).splitlines()


def _hatch(root: str, source: str, text: str) -> tuple[str, list[str]]:
    lines = _text(root, ".gitignore").splitlines()
    # Hatchling disregards the whole file if a line of it matches the project's own absolute path.
    *above, own = root.replace(os.sep, "/").strip("/").split("/")
    spelt = {own, *(name + end for name in (*above, *(f"/{top}" for top in above[:1])) for end in ("", "/"))}
    is_disregarded = not spelt.isdisjoint(lines)
    if not (is_disregarded or any(key in text for key in ("ignore-vcs", "artifacts"))):
        return ".gitignore", lines
    import tomllib

    with suppress(ValueError, AttributeError, TypeError):
        hatch: Any = tomllib.loads(text)
        build = (hatch if source == "hatch.toml" else hatch.get("tool", {}).get("hatch", {})).get("build", {})
        sdist = build | build.get("targets", {}).get("sdist", {})
        lines = [] if is_disregarded or sdist.get("ignore-vcs") else lines
        if chosen := sdist.get("only-include") or sdist.get("include"):
            lines = ["*", *(f"!{each}" for each in chosen), *lines]
        lines += [*map(str, sdist.get("exclude", ())), *(f"!{each}" for each in sdist.get("artifacts", ()))]
    return source, lines


def _leaves_out(lines: list[str], name: str, covering: set[str]) -> bool:
    for line in map(str.strip, reversed(lines)):
        if line.strip("/") in covering:
            return True
        if line.startswith("!") and _may_match(line[1:], name):
            return False
    return False


def _may_match(pattern: str, name: str) -> bool:
    if not any(sign in pattern for sign in "*?[{("):  # Most need no regular expression, which is dear to compile.
        return f"/{pattern.lower().removeprefix('./').strip('/.')}/".replace("//", "/") in f"/{name.lower()}/"
    from fnmatch import fnmatchcase

    pattern = re.sub(r"\{.*\}|[?*+@!]\(.*\)|\*\*/", "*", pattern.lower().removeprefix("./")).strip("/")
    return fnmatchcase(f"/{name.lower()}/", f"*/{pattern}/*")


def _text(root: str, name: str) -> str:
    path = os.path.join(root, name)
    with suppress(OSError):
        if os.path.isfile(path):  # A clone can bring a link to a device.
            return files.read_text(path).removeprefix("\ufeff")
    return ""
