"""What a tool call did, in words that are the same for every agent."""

import re
from typing import NamedTuple

from longmemo.text.date_phrases import number
from longmemo.transcripts.entries import objects, text_in
from longmemo.transcripts.model import Call, Result

_PATH_KEYS = ("file_path", "notebook_path", "absolute_path", "path", "target_file", "filename", "file")
_EDITS = r"edit|write|replace|create|patch|insert|delete|save|update"
_READS = r"read|view|open|cat"
_PATCHED = r"(?m)^\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.+)$"
_WRITTEN = r"(?:(?<![\d&<>=-])>>? ?|\btee (?:-a )?|\bsed -i\S* (?:'[^']*'|\"[^\"]*\"|\S+) )([\w./-]+\.[A-Za-z]\w*)"
# These fail in the ordinary course of looking around.
_LOOKING = {"grep", "rg", "ls", "cat", "find", "test", "[", "which", "diff", "head", "tail", "sed", "echo", "wc", "nl"}
_GIT_LOOKING = {"status", "diff", "log", "show", "grep", "blame"}
_MARKS = {"completed": "x", "done": "x", "in_progress": ">", "cancelled": "-", "deleted": "-"}
_SCRIPTED_STEP = r"""step["']?:\s*(["'`])(.+?)(?<!\\)\1,\s*["']?status["']?:\s*["'`](\w+)"""
# What Claude Code, Codex and Gemini CLI put around a tool's own output.
_ENVELOPE = (
    r"\A(?:(?:Chunk ID|Exit code|Wall time|Process exited|Original token|Total output|Script \w+$).*\n)+Output:\n"
    r"|\A<untrusted_context>\n(?:Output: )?|\A<tool_use_error>|</(?:untrusted_context|tool_use_error)>\s*\Z"
    r"|^Process Group PGID: \d+\n?"
)
# Only "steps" takes a list: "step 1, 3 tests remain" names one.
_STEPS = r"\bsteps \d\d?(?:(?:, ?|,? and |[-–]| to | through )\d\d?)+\b|\bstep \d\d?(?: and step \d\d?)?\b"
_NUMERAL = r"(?:\d\d?|[一二三四五六七八九十])(?![一二三四五六七八九十\d])"
_CHINESE_STEPS = rf"第 ?(?:{_NUMERAL} ?步?[、和到至-]第?){{,8}}{_NUMERAL} ?步|步骤 ?{_NUMERAL} ?"
_ENDS = r"(?=\W*$| (?:and|now|too|as well)\b|\s*[-–—:(])"
_PROGRESS = (
    (">", rf"(?:start(?:ing)?(?: on)?|working on|on to|now on) ({_STEPS})|(?:开始|正在|进行)做?({_CHINESE_STEPS})"),
    ("x", rf"(?:finished|completed|done with) ({_STEPS})|(?:完成|做完|搞定)了({_CHINESE_STEPS})"),
    (
        "x",
        rf"(?:^\W*|\b(?:and|so|now|ok) )({_STEPS})(?: \([^)]*\))?:? (?:is |are )?(?:now |both |all )?"
        rf"(?:done|completed?|finished){_ENDS}|({_CHINESE_STEPS})(?:已经?|都|也)*(?:完成|做完|搞定|做好)[了啦]?(?!\w)",
    ),
)
_UNSURE = r"(?i)\b(?:once|when|after|if|until|before|not|never|almost|nearly)\b|n['’]t|[没未等]|如果|[后前时]"
_PLAN_LEAD = r"(?im)^.{0,80}(?:\bplan\b|\bsteps\b|\btodo\b|计划|步骤|待办).{0,60}$"


class Action(NamedTuple):
    command: str = ""
    edited: tuple[str, ...] = ()
    read: tuple[str, ...] = ()


class Step(NamedTuple):
    mark: str  # x done, > under way, - dropped, or a space
    text: str


def action_of(call: Call) -> Action:
    given, name = call.arguments, call.name.lower()
    path = next(filter(None, (text_in(given, key) for key in _PATH_KEYS)), "")
    command = given.get("command", given.get("cmd", given.get("commands")))
    if isinstance(command, list):
        words = list(map(str, command))
        command = words[-1] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else " ".join(words)
    command = command if isinstance(command, str) else ""
    patch = "\n".join((command, text_in(given, "input"), text_in(given, "patch")))
    if patched := re.findall(_PATCHED, patch):
        return Action(edited=tuple(path.strip() for path in patched))
    if path and command != "view" and re.search(_EDITS, name):
        return Action(edited=(path,))
    if path and (command == "view" or re.search(_READS, name)):
        return Action(read=(path,))
    return Action(command, tuple(re.findall(_WRITTEN, command.partition("\n")[0][:2000])))


def printed(result: Result) -> str:
    return re.sub(_ENVELOPE, "", result.text, flags=re.MULTILINE)


def gist(command: str) -> list[str]:
    """The words that say what a command checks: no options, no `cd` before it and no filter after it."""
    bare = re.sub(r"^(?:cd \S+ *(?:&&|;) *|\w+=\S+ +|timeout \d+\w? +)*", "", command.strip()).partition("|")[0]
    words = [word for word in bare.split() if not re.match(r"-|\d?>", word)]
    while len(words) > 1 and re.fullmatch(r"python[\d.]*|uv|poetry|run|npx", words[0]):
        del words[0]
    return words


def includes(command: str, earlier: str) -> bool:
    """`pytest` runs all that `pytest tests/test_a.py` did, but `make` need not run `make test`."""
    wide, narrow = gist(command), gist(earlier)
    return (
        bool(wide) and narrow[: len(wide)] == wide and all(re.search(r"[/\\._:]", word) for word in narrow[len(wide) :])
    )


def only_looks(command: str) -> bool:
    return bool(re.search(r" --(?:help|version|collect-only)$", command)) or all(
        not words or words[0] in _LOOKING or (words[0] == "git" and not _GIT_LOOKING.isdisjoint(words[1:2]))
        for words in map(gist, command.split("&&"))
    )


def mark_of(status: str) -> str:
    return _MARKS.get(status.lower().replace("-", "_"), " ")


def steps_of(call: Call) -> list[Step] | None:
    """The whole plan, if this call sets one."""
    if call.name == "exec" and "tools.update_plan(" in (script := text_in(call.arguments, "input")):
        return [Step(mark_of(status), text) for _, text, status in re.findall(_SCRIPTED_STEP, script[:20_000])] or None
    if not re.search(r"todo|plan", call.name, re.IGNORECASE):
        return None
    listed = next((call.arguments[key] for key in ("todos", "plan", "steps") if key in call.arguments), None)
    if isinstance(listed, str):
        return _listed(listed) or None
    if not isinstance(listed, list):
        return None
    items = objects([{"step": item} if isinstance(item, str) else item for item in listed])
    keys = ("content", "step", "description", "title", "text", "task")
    named = ((item, next(filter(None, (text_in(item, key) for key in keys)), "")) for item in items)
    return [Step(mark_of(text_in(item, "status")), text) for item, text in named if text]


def steps_in(prose: str) -> list[Step]:
    """A plan written out: a check list, or a list under a line that calls it a plan."""
    prose = "\n".join(prose.split("```")[::2])
    lead = re.search(_PLAN_LEAD, prose)
    has_boxes = re.search(r"(?m)^\s?[-*] \[.\]", prose)
    steps = _listed(prose[lead.start() :] if lead else prose) if lead or has_boxes else []
    return steps if len(steps) > 1 else []


def progress_in(sentence: str) -> dict[int, str]:
    """The marks of the steps that it reports on by number: "Step 2 is done", "开始第三步"."""
    marks: dict[int, str] = {}
    for clause in re.split(r"[,;](?! ?\d| ?and \d)|[，；]", sentence.replace("*", "")):
        if re.search(_UNSURE, clause):
            continue
        for mark, pattern in _PROGRESS:
            for found in re.finditer(pattern, clause, re.IGNORECASE):
                named = found[1] or found[2]
                numbers = [number(each) for each in re.findall(r"\d+|[一二三四五六七八九十]", named)]
                is_span = re.search(r"[-–到至]|to|through", named)
                marks |= dict.fromkeys(range(numbers[0], numbers[-1] + 1) if is_span else numbers, mark)
    return marks


def _listed(text: str) -> list[Step]:
    for pattern in (r"(?m)^ ?[-*] \[([ xX])\] (.+)", r"(?m)^(?:#+ | )?\d+[.)、]() ?(\D.*)", r"(?m)^[-*] ()(.+)"):
        if found := re.findall(pattern, text):
            return [Step(mark.lower() or " ", step) for mark, step in found]
    return []
