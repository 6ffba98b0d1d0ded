"""Find the names and files that a memory is about."""

# ruff: noqa: SIM905

import re

from longmemo.core.memory import Memory
from longmemo.text import terms

_MOST_NAMES = 60
_READ_CHARACTERS = 100_000
_EXTENSIONS = frozenset(
    """
    c cc cfg cjs conf cpp cs css csv dart env ex go gradle h hpp html ini ipynb java js json jsonl jsx kt lock lua md
    mjs mod php proto py rb rs rst scala scss sh sql svelte swift tf tfvars toml ts tsx txt vue xml yaml yml
    """.split()
)
_NOT_FILES = frozenset("node.js next.js nuxt.js vue.js react.js express.js three.js d3.js chart.js nest.js".split())
_BARE_FILES = frozenset("Dockerfile Makefile Gemfile Jenkinsfile Procfile Justfile".split())
# Group 1 is what stands between the word and the one before it. A last gap matches too, or it would be read again
# from each of its characters.
_WORD = re.compile(r"([^A-Za-z0-9_./]*+)([A-Za-z0-9_./][A-Za-z0-9_./+#'-]*|\Z)")


def nodes(memory: Memory) -> list[str]:
    """The graph nodes that a memory is about: `file:PATH` and `entity:NAME`."""
    given = [file_node(path) for path in memory.files] + [entity_node(tag) for tag in memory.tags]
    written = named_in("\n".join(filter(None, (memory.text, memory.why))))
    return list(dict.fromkeys(given + written))


def file_node(path: str) -> str:
    return "file:" + path.replace("\\", "/").removeprefix("./")


def entity_node(name: str) -> str:
    return "entity:" + name.casefold()


def speaker(text: str) -> str | None:
    """The node of whoever, or whatever, a line such as "Ana: ..." or "billing: ..." is labelled with."""
    label, colon, rest = text[:40].replace("：", ": ").partition(": ")
    is_label = colon and rest and label.replace(" ", "", 1).replace("-", "").isalpha() and len(label.encode()) <= 24
    return entity_node(label) if is_label else None


def named_in(text: str) -> list[str]:
    """Nodes for paths, identifiers, words capitalised in mid-sentence, and Latin words within Chinese."""
    label = speaker(text)
    found = dict.fromkeys([label] if label else [])
    previous = "."
    for gap, written in _WORD.findall(text[:_READ_CHARACTERS]):
        word = written.rstrip("./'-#" if len(written) > 2 else "./'-").removesuffix("'s")
        starts_sentence = previous.endswith(".") or gap not in (" ", ", ", " (")
        previous = written
        if len(word) < 2 or len(word) > 200 or (word.isalpha() and word.islower() and gap in (" ", ", ")):
            continue
        if _is_path(word):
            found[file_node(word)] = None
        elif _is_name(word, gap, starts_sentence):
            found[entity_node(word)] = None
        if len(found) >= _MOST_NAMES:
            break
    return list(found)


def as_written(name: str, text: str) -> str | None:
    """A node keeps "postgresql" where people wrote "PostgreSQL"."""
    match = re.search(rf"(?<![a-z]){re.escape(name)}(?![a-z])", text, re.IGNORECASE)
    return match[0] if match else None


def _is_path(word: str) -> bool:
    if word.startswith(("//", "../")) or word.lower() in _NOT_FILES:
        return False
    name = word.rpartition("/")[2]
    base, dot, extension = name.rpartition(".")
    is_dotfile = not base and extension.isalpha() and extension.islower() and len(extension) > 2
    return name in _BARE_FILES or (bool(dot) and (extension in _EXTENSIONS or is_dotfile))


def _is_name(word: str, gap: str, starts_sentence: bool) -> bool:
    if not word[0].isalpha() or "/" in word or "'" in word or word.lower() in terms.ENGLISH:
        return False
    is_identifier = "_" in word or word[1:] != word[1:].lower() or word.endswith(("++", "#"))
    before = gap.rstrip(" ")[-1:]
    return (
        is_identifier or before == "`" or "\u4e00" <= before <= "\u9fff" or (word[0].isupper() and not starts_sentence)
    )
