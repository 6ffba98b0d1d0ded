"""Telling, in English and Chinese, whether a commit message explains something, and what."""

import re
from typing import NamedTuple

from longmemo.text.labels import one_line

_MOST_TEXT, _MOST_WHY = 500, 400
_SOME_WORDS, _MANY_WORDS = 5, 15
_WRAPPED = 60  # A line that ends before this column was ended on purpose.


def _pattern(source: str) -> re.Pattern[str]:
    # ASCII keeps \b meaningful for an English word that stands between Chinese ones.
    return re.compile(source, re.IGNORECASE | re.VERBOSE | re.ASCII)


_BOT = _pattern(r"\[bot\] | \bbot\b | dependabot | renovate | greenkeeper | github-actions | weblate | transifex")
_STATED = _pattern(r"(?m)^(?:decision|lesson|constraint)\ *:")
_MERGE = _pattern(r"""(?:auto[- ]?)?merged?\ (?:pull\ request|(?:remote[- ](?:tracking\ )?)?branch|tag|commit|in\b
    |PR\b|\#\d|[0-9a-f]{7,}\b|\S+\ into\ \S+$) | 合并(?:分支|拉取请求|远程)""")
_REVERT = _pattern(r"(?:revert(?:s|ed|ing)?|roll(?:ed)?\ ?back|back(?:ed)?\ out)\b\W* | 回滚|回退|撤销|撤回|还原")
_PREFIX = _pattern(r"(?:\[[^\]]{1,30}\]\ *)* (?:(?P<type>[a-z]+)(?:\([^)]*\))?!?(?::|：)\ *)?")
_CHORE_TYPES = ("chore", "docs", "doc", "style", "test", "tests", "ci", "deps", "release")
_TRIVIA = _pattern(r"""\b(?:typos?|tyop|spelling|misspel\w+|grammar|grammatical|wording|reword\w*|punctuation)\b
    | ^(?:wip\b|fixup!|squash!|amend!|(?:initial|first)\ commit) | ^(?:version\ )?v?\d+\.\d+\S*$
    | ^(?:prepar\w+\ |start\ |tag\ )?(?:for\ )?(?:release[sd]?|version)(?:\ version)?:?\ v?\d
    | 错别字|错字|拼写|笔误|^(?:发布|发版)\ *(?:版本)?\ *v?\d|^初始(?:化)?提交""")
_CHORE = _pattern(r"""
    ^(?:bump\w*|(?:re)?format\w*|lint\w*|tidy|clean(?:ed)?\ ?up|document\w*|mention\w*|clarif\w+)\b
    | ^(?:updat|upgrad)\w+\ (?:.*\b(?:to\ v?\d|dep\w*s\b|requirements|lock\ ?file|copyright|year)|\S+$)
    | ^(?:run|apply|fix\w*)\ (?:the\ |some\ |code\ )?
        (?:black|prettier|gofmt|rustfmt|ruff|flake8|eslint|lint|format(?:ter)?$|formatting|style|whitespace|indent)
    | \b(?:docs?|docstrings?|documentation|readme|change\ ?log|release\ notes|pep\ ?8|code\ style|\w+\.(?:md|rst))\b
    | \b(?:trailing\ whitespace|(?:broken|dead)\ links?|(?:empty|blank)\ lines?|gitignore)\b
    | ^(?:add|enhanc|improv)\w*\ (?:a\ |more\ |some\ |unit\ )?tests?\b
    | ^(?:升级|更新).{0,20}(?:依赖|版本|到\ *v?\d)|格式化代码|代码格式|^格式化$|调整格式|缩进|文档|注释|更新日志""")
_REASON = _pattern(r"""
    \b(?:because|due\ to|so\ that|in\ order\ to|otherwise|the\ reason|root\ cause|caused\ by|turns\ out
    |to\ (?:avoid|prevent|ensure|reduce|stop|work\ around)|since(?!\ (?:v?\d|then|version|the\ (?:last|start)))
    |without\ this|(?:reason|rationale|motivation|why)(?=:))\b
    | 因为|由于|为了|原因|根因|以免|以便|否则|避免|防止|导致|考虑到""")
_WEAK_REASON = _pattern(r"""
    \b(?:(?:this|which|that|it|and)\ (?:\w+\ )?
        (?:allows?|makes?|lets?|avoids?|prevents?|ensures?|means|helps?|enables?|reduces?|saves?|keeps?|gives?)
    |so\ (?:we|it|the|they|you|users?)|as\ (?:it|they|this|we)|therefore|hence|thus|no\ need|no\ longer
    |(?:needed|required|necessary)\ (?:for|by|to)|caus(?:es?|ed|ing)|led\ to)\b
    | 所以|因此|这样|从而|使得|不再|需要""")
_TROUBLE = _pattern(r"""
    \b(?:previously|used\ to|fail\w*|break\w*|broke\w*|crash\w*|leak\w*|race|deadlock\w*|hangs?|regress\w+|wrong\w*
    |incorrect\w*|problems?|slow\w*|unsafe|insecure|can(?:not|'t)|(?:did|does|was|would)(?:n't|\ not))\b
    | 之前|原来|失败|崩溃|泄漏|泄露|死锁|超时|报错|异常|无法|不支持|丢失|太慢""")
_FIX = _pattern(r"""
    ^(?:(?:bug|hot)?fix\w*|resolv\w+|repair\w*|correct\w*|prevent\w*|guard|handle[sd]?|restor\w+|work\ ?around)\b
    | \b(?:crash\w*|leak\w*|race\ condition|deadlock|regression|bug)\b | 修复|修正|解决|^避免|^防止""")
_CONDITION = _pattern(r"\b(?:when|if|after|while|unless)\ \S+\ \S | .{3}(?:时|后|情况下).{3}")
_CHOICE = _pattern(r"""
    \b(?:instead\ of|rather\ than|in\ favou?r\ of|(?:switch|migrat)\w*\ (?:.+\ )?to|replac\w+\ .+\ (?:with|by)
    |drop\w*\ .*support|decided?\ (?:to|on|against))\b
    | 改用|改为|换成|换用|替换为|替代|代替|取代|迁移到|切换到|而不是|决定""")
_CHANGE = _pattern(r"""
    ^(?:use|adopt|remov|drop|deprecat|disabl|enabl|pin|requir|stop|avoid|don't|do\ not|never|always|only|mov|mak|keep
    |default|prefer|split|stor|limit) | 使用|采用|移除|弃用|废弃|禁用|禁止|默认|统一|锁定|拆分""")
_BOILERPLATE = _pattern(r"""(?:[a-z]+(?:-[a-z]+)+|cc|refs?|see|bug|issue|link|test\ plan|differential\ revision):\ .*
    | (?:this\ )?(?:fix\w*|clos\w+|resolv\w+|refs?|see|related(?:\ to)?):?(?:[ ,]+(?:and\ )?\S*[\#/-]\d+\S*)+
    | \(?cherry[- ]picked\ from.* | see\ merge\ request.* | \#.* | conflicts: | [-=_*]{3,}
    | committed\ via\ .* | .{0,3}generated\ with\ .* | \[(?:skip\ ci|ci\ skip)\] | (?:[-*]\ )?\[[ x]\].*""")
_REVERTED = _pattern(r"this\ reverts\ commit\ ([0-9a-f]{7,64})(?:,\s+reversing\s+changes\s+made\s+to\s+\w+)?\.?")
_BULLET = re.compile(r"(?:[-*+•]|\d+[.)])\s+")
_SENTENCE_END = re.compile(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<=[.!?])\s+|(?<=[。！？])")
_WORD = re.compile(r"[\u4e00-\u9fff]{1,2}|[^\W\u4e00-\u9fff]+")


class Explanation(NamedTuple):
    kind: str  # decision or lesson
    text: str
    why: str | None
    reverts: tuple[str, ...]  # commits, as the message spells them


def is_bot(author: str) -> bool:
    return bool(_BOT.search(author))


def explanation(message: str) -> Explanation | None:
    """None for noise, and for a message whose trailers state its memories outright."""
    subject, body = _parts(message)
    if _STATED.search(body):
        return None
    reverts = tuple(found.lower() for found in _REVERTED.findall(body))
    body = _REVERTED.sub("", body)
    is_merge = bool(_MERGE.match(subject))
    if is_merge:
        subject, body = _parts("\n".join(_prose_lines(body)))
    prose, listed = _sentences(body, subject)
    sentences = prose + listed

    prefix = _PREFIX.match(subject)
    assert prefix
    type, gist = (prefix["type"] or "").lower(), subject[prefix.end() :]
    undoing = _REVERT.match(gist)
    is_revert = bool(undoing or reverts or type == "revert")
    gist = gist[undoing.end() :].rstrip('"') if undoing else gist
    is_fix = bool(_FIX.match(type) or (type != "feat" and _FIX.search(gist)))
    stated = _first(_REASON, sentences) or _reason_in(subject)
    why = stated or _first(_WEAK_REASON, sentences) or _first(_TROUBLE, sentences)
    said = len(_words(" ".join(prose)) - _words(subject))

    if _TRIVIA.search(gist):
        explains = bool(stated and _TROUBLE.search(stated))
    elif type in _CHORE_TYPES or _CHORE.search(gist):
        explains = bool(why if is_revert else stated or (why and _CHOICE.search(gist)))
    elif is_revert:
        explains = bool(why or reverts or said >= _SOME_WORDS)
    elif why or said >= (_SOME_WORDS if is_fix or _CHOICE.search(gist) or _CHANGE.search(gist) else _MANY_WORDS):
        explains = True
    else:  # A merge's bare title repeats the commits that it brings.
        telling = _CHOICE.search(gist) or (is_fix and _CONDITION.search(gist))
        explains = bool(telling) and not is_merge and len(_words(gist)) >= _SOME_WORDS
    if not explains or not _words(subject):
        return None
    why = why or (prose[0] if is_revert and prose else None)
    text = _joined([subject, *(sentence for sentence in sentences if sentence != why)])
    return Explanation("lesson" if is_revert or is_fix else "decision", text, why and one_line(why, _MOST_WHY), reverts)


def _parts(message: str) -> tuple[str, str]:
    subject, _, body = message.strip().partition("\n")
    following, _, rest = body.partition("\n")
    while len(subject) >= _WRAPPED and following[:1].islower() and not subject.endswith("."):
        subject, body = f"{subject} {following}", rest
        following, _, rest = body.partition("\n")
    if len(subject) > _WRAPPED:  # Some write the whole message on its first line.
        subject, *more = _SENTENCE_END.split(subject)
        body = " ".join(more) + "\n\n" + body
    return one_line(subject, _MOST_TEXT), body


def _prose_lines(body: str) -> list[str]:
    """Code, logs, trailers and references become blank lines."""
    body = re.sub(r"(?s)```.*?(?:```|\Z)|<!--.*?(?:-->|\Z)", "\n", body)
    return [
        "" if line.startswith(("    ", "\t", ">", "$ ")) or _BOILERPLATE.fullmatch(line.strip()) else line.strip()
        for line in body.split("\n")
    ]


def _sentences(body: str, subject: str) -> tuple[list[str], list[str]]:
    """Those of the paragraphs, and those of the lists, which mostly recount what was done."""
    prose: list[str] = []
    listed: list[str] = []
    seen = [_words(subject)]
    for block in re.split(rf"\n\n+|\n(?={_BULLET.pattern})", "\n".join(_prose_lines(body))):
        block = re.sub(r"(?<=[\u3000-\u9fff\uff00-\uffef])\n(?=[\u3000-\u9fff])", "", block.strip())
        bullet = _BULLET.match(block)
        for sentence in _SENTENCE_END.split(" ".join(block[bullet.end() if bullet else 0 :].split())):
            words = _words(sentence)
            leads_nowhere = sentence.endswith((":", "：")) and not _REASON.search(sentence)
            if len(words) > 1 and words not in seen and not (leads_nowhere or _BOILERPLATE.fullmatch(sentence)):
                seen.append(words)
                (listed if bullet else prose).append(sentence.strip())
    return prose, listed


def _first(cue: re.Pattern[str], sentences: list[str]) -> str | None:
    return next((sentence for sentence in sentences if cue.search(sentence)), None)


def _reason_in(subject: str) -> str | None:
    """From the cue on; "A 导致 B" alone has its cause in front."""
    cue = _REASON.search(subject)
    if cue is None or not cue.start() or len(_words(subject)) < _SOME_WORDS:
        return None
    clause = subject[cue.start() :]
    return subject if cue[0] == "导致" or len(_words(clause)) < 3 else clause


def _words(text: str) -> set[str]:
    return set(_WORD.findall(re.sub(r"https?://\S+|#\d+", "", text.lower())))


def _joined(sentences: list[str]) -> str:
    text = sentences[0]
    for sentence in sentences[1:]:
        is_chinese = "\u3000" <= text[-1] <= "\uffef"
        stop = "" if text[-1] in ".!?:。！？：" else "。" if is_chinese else "."
        longer = text + stop + (" " if not is_chinese else "") + sentence
        if len(longer) > _MOST_TEXT:
            return one_line(longer, _MOST_TEXT) if text == sentences[0] else text
        text = longer
    return text
