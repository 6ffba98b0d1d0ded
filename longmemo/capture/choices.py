"""Resolve a short answer such as "the second one" against the message that offered the choice."""

import re

from longmemo.capture.cues import cues_of, has_chinese
from longmemo.capture.prose import sentences

_LONGEST_ANSWER = 60
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "former": 1, "latter": 2, "last": 0}
_ORDINALS |= {"1st": 1, "2nd": 2, "3rd": 3, "4th": 4, "one": 1, "two": 2, "three": 3, "four": 4, "前者": 1, "后者": 2}
_ORDINALS |= {"一": 1, "二": 2, "三": 3, "四": 4, "最后一": 0, "後者": 2}
_ORDINALS |= {label: at for labels in ("12345", "abcde") for at, label in enumerate(labels, 1)}
_ENGLISH_PICK = (
    r"(?:(?:yes|yeah|yep|ok|okay|sure|hmm|lets|i|ill|id|we|well|will|go|going|with|for|use|do|take|pick|choose|prefer|"
    r"like|the|option|approach|number|plan|please) )*(\S+)(?: (?:one|option|approach|please|then|it|is|sounds|good|"
    r"thanks))*"
)
_CHINESE_PICK = (
    r"(?:好的?|嗯|行|可以|对|那(?!个)|就|我们?|还是|[用选選按走要]|采用|方案|选项|第)*"
    r"(.+?)(?:[个個种種条项]|方案|吧|来|好了|就行|了)*"
)
_ASSENTS = frozenset({"that", "it", "this", "那", "这", "這", "它", "你说的", "你推荐的", "你的建议"})
_ADOPTS = ("use", "go with", "用", "按", "选")
_OPTION = r"(?im)^[#*\- ]{0,6}(?:(?:option|approach|方案|选项) ?([1-5a-e一二三四])\b\W*|([1-5a-e])[.)、:：]\W*)(\w.*)$"
_OFFERS = ("which", "prefer", "option", " or ", "choose", "pick", "approach", "哪", "还是", "方案", "选", "選")
_ADVICE = ("recommend", "suggest", "i'd use", "i'd go with", "we use", "we could use", "建议", "推荐", "建議")
_LASTING = frozenset({"tool", "layer", "project", "standing"})
_DESIGN_WORDS = (
    *("library", "framework", "architecture", "convention", "schema"),
    *("strategy", "store", "format", "protocol", "design"),
    *("框架", "架构", "规范", "策略", "存储", "数据库", "缓存", "协议", "设计", "选型", "认证", "队列"),
)


def chosen(answer: str, reply: str) -> str | None:
    """The lasting choice that the answer makes, in the reply's words."""
    if len(answer) > _LONGEST_ANSWER or answer.endswith(("?", "？")):
        return None
    words = "".join(c if c.isalnum() else " " for c in answer.lower().replace("'", "").replace("’", "")).split()
    if not words or not (len(words) <= 8 and any(word in reply.lower() for word in _OFFERS + _ADVICE)):
        return None
    chinese = has_chinese(answer)
    match = re.fullmatch(_CHINESE_PICK, "".join(words)) if chinese else re.fullmatch(_ENGLISH_PICK, " ".join(words))
    if not match:
        return None
    reply = "".join(reply[-6000:].split("```")[::2]).replace("**", "")
    if match[1] in _ASSENTS:
        return _advice(reply) if any(word in answer.lower() for word in _ADOPTS) else None
    topic, options = _options(reply)
    option = _picked(match[1], options)
    if not option or not _is_lasting(f"{topic} {option}"):
        return None
    if has_chinese(topic + option):
        return f"选定：{option}" + (f"（{topic}）" if topic else "")
    return f"Chose: {option}" + (f" ({topic})" if topic else "")


def _picked(pick: str, options: list[str]) -> str | None:
    if pick in _ORDINALS:
        return options[_ORDINALS[pick] - 1] if options and _ORDINALS[pick] <= len(options) else None
    named = [option for option in options if pick in re.findall(r"[a-z0-9]+", option.lower())[:2]]
    return named[0] if len(named) == 1 else None


def _options(reply: str) -> tuple[str, list[str]]:
    """What the choice is about, and the options of the reply's last list or either-or question."""
    items = list(re.finditer(_OPTION, reply))
    starts = [at for at, item in enumerate(items) if _ORDINALS[(item[1] or item[2]).lower()] == 1]
    items = items[starts[-1] :] if starts else list(re.finditer(r"(?m)^([-*•])( )(\S.*)$", reply))
    if len(items) >= 2:
        before, after = sentences(reply[: items[0].start()]), reply[items[-1].end() :]
        topic = before[-1].text.rstrip(":：.。") if before else ""
        offered = items[0][0].lower().lstrip("#*- ").startswith(("option", "方案")) or any(
            word in f"{topic} {after}".lower() for word in _OFFERS
        )
        options = [sentences(item[3])[0].text.rstrip(".。")[:200] for item in items if sentences(item[3])]
        if offered and len(options) == len(items) and not any(option.endswith(("?", "？")) for option in options):
            return topic[:160], options
    for sentence in reversed(sentences(reply)):
        either = re.search(r"([A-Za-z][\w.+#-]*),? ?(?:\bor\b|，?还是用?) ?([A-Za-z][\w.+#-]*\w)", sentence.text[:300])
        if (
            either
            and sentence.text.endswith(("?", "？"))
            and all("tool" in cues_of(name) or name[0].isupper() for name in either.groups())
        ):
            topic = sentence.text[either.end() :].strip(" ?？") or sentence.text[: either.start()].strip(" ,，:：")
            return topic[:160], list(either.groups())
    return "", []


def _advice(reply: str) -> str | None:
    advice = [
        s.text for s in sentences(reply) if any(word in s.text.lower() for word in _ADVICE) and _is_lasting(s.text)
    ]
    if len(advice) != 1 or any(word in advice[0] for word in (" or ", "还是", "或")):
        return None
    wording = r"(?i)^.*?(?:recommend|suggest|go with|we could|i'd(?= use)|建[议議]|推荐)(?: that)?(?: we)?\s*"
    option = re.sub(wording, "", advice[0][:300]).rstrip(".。?？")
    return f"选定：{option}" if has_chinese(option) else f"Chose: {option}"


def _is_lasting(text: str) -> bool:
    cues = cues_of(text)
    return "momentary" not in cues and (bool(cues & _LASTING) or any(word in text.lower() for word in _DESIGN_WORDS))
