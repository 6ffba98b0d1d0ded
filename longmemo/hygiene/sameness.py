"""Tell when two texts say the same, surely enough to keep only one."""

import re
import unicodedata

from longmemo.text.terms import ALIASES, simplified

# ruff: noqa: SIM905

_HERE = r"(?:the|this|our) (?:project|repo|repository|codebase)"
_UNITS = {
    "second": "s|secs?|seconds",
    "millisecond": "ms|milliseconds",
    "minute": "mins?|minutes",
    "hour": "h|hrs?|hours",
    "day": "days",
}
_NUMBERS = "two three four five six seven eight nine ten".split()
_ENGLISH = (
    (r"(?<!\S)\*\*(\w[^*]*)\*\*(?!\w)", r"\1"),
    (rf"(?i)^(?:in|for) {_HERE},? |,? (?:in|for) {_HERE}(?=[.!]?$)", ""),
    (rf"(?i)^(?:we|{_HERE}|(?:the|our) team)(?:(?: have| has)? (?:decided|agreed) to| will(?= use))? ", ""),
    (r"(?i)^(?:(?:you )?(?:should|must)(?= (?!i |we ))|(?:you )?(?:need|have) to|(?:make|be) sure (?:to|you)) ", ""),
    (r"\bshould(?= be\b| not\b)", "must"),
    (r"\b(is|are) (?:set|configured) to\b", r"\1"),
    (r"\bgets? (?=[a-z]+ed (?:by|on|to|in|at|every)\b)", "is "),
    (r"\b(?:is|are) (?:currently )?using\b", "use"),
    (r"\b(?:is|are) (?:currently )?(run|listen)n?ing(?= (?:on|in|at)\b)", r"\1"),
    (r"\b(is|are) (?:kept|saved)(?= (?:in|at|on|under)\b)", r"\1 stored"),
    (r"\b(?:is|are) located(?= (?:in|at|under)\b)", "is"),
    (r"\bon (\w+day)s\b", r"every \1"),
    (r"\brather than\b", "instead of"),
    (r"\bprior to\b", "before"),
    (r"\bin order to\b", "to"),
    (r"(?i)(?<!\S)(front|back)[- ]end\b", r"\1end"),
    (r"(?<!\S)([\d.]+)([KMGT]i?B)\b", r"\1 \2"),
    *((rf"(?<!\S)(\d+(?:\.\d+)?) ?(?:{forms})(?![\w/-])", rf"\1 {unit}") for unit, forms in _UNITS.items()),
)
_CHINESE = (
    (r"(?<![目美标])的(?![士确])", ""),
    (r"(?:使|采|选)?用是|使用|采用|选用", "用"),
    (r"不要|不得|不准|不许|禁止", "别"),
    (r"咱们", "我们"),
    (r"来做|作为", "做"),
    (r"之(?=[前后])", ""),
    (r"(?:保存|存放|存储|储存)(?=在)", "存"),
    (r"(?<![不无])(?:需要|必须|务必|一定要)", "要"),
    (r"(?<!不)(?:目前|现在|当前)(?=用|是|为|部署)|比较(?=喜欢)|(?<=在)了(?!解)|(?<=目录)[下里中]|(?<=秒)钟", ""),
    (r"(每[^,。不]{1,6}?)(?<!成)都会?", r"\1"),
    (r"(在[^,。]{2,})里$", r"\1中"),
    (r"^(?:我们团队|我们|这个项目|本项目|(?:项目|团队)(?=用))(?:决定)?(?:都(?=用))?|(?:一律|统一)(?=用)", ""),
    (r"[是为](?= ?\d)|(?<![酒网])[吧啊哦]$", ""),
)
_RULES = [[(re.compile(pattern), plain) for pattern, plain in rules] for rules in (_ENGLISH, _CHINESE)]

_VERBS = "use run need prefer store keep like want expire live happen listen deploy send own depend take".split()
WORDS = {
    **{f"{verb}s": verb for verb in _VERBS},
    **{word: str(number) for number, word in enumerate(_NUMBERS, 2)},
    **dict(pair.split(">") for pair in "require>need requires>need each>every db>database repo>repository".split()),
}


def plainly(text: str) -> str:
    """Code in backticks stays as it is."""
    english, chinese = _RULES
    code = re.findall(r"`[^`]+`", text)
    text = re.sub(r"`[^`]+`", "\0", text.replace("\0", ""))
    for pattern, plain in english if text.isascii() else [*english[:1], *chinese]:
        text = pattern.sub(plain, text)
    return re.sub("\0", lambda _: code.pop(0), text)


NEGATIONS = frozenset("not no never without avoid nor neither none nothing stop 不 别 没 无 非 勿 禁 未 莫 免".split())

_HAN = "\u2e80-\ud7ff\uf900-\ufaff"
_TOKEN = re.compile(rf"`[^`]+`|[{_HAN}]|[^\s`{_HAN}]+")
_CLAUSE_END = re.compile(rf"[。、]|(?<=[{_HAN}])[,;:!]|[,;:!](?=[{_HAN}])")
_OPENING = re.compile(
    r"^(?:(?:please|remember|note|reminder|fyi|btw|important)(?: that|[,:]) |please |remember to "
    r"|请?(?:记住|记得)[,:]?|请(?=[用使不别勿]))+",
    re.IGNORECASE,
)
_FRONTED = re.compile(r"((?:for|in|on|before|after|when|during|every) [^,.;]+), ([^,.;]+)\.?", re.IGNORECASE)
_NAMED_FIRST = re.compile(r"([\w.+#-]+) is (?:the|our) ([^,.;]+)\.?")
_SPELLED_OUT = {"can't": "can not", "cannot": "can not", "won't": "will not", "it's": "it is", "we're": "we are"}
_FILLERS = frozenset("the our its their please is are".split())
_EMPHASIS = frozenset("always really currently also actually".split())  # "Not always" is another matter.
_LONGEST = 1000


def tokens(text: str) -> list[str]:
    """Words as written, single Chinese characters, and "," wherever a clause ends."""
    if not text.isascii():
        # NFKC would make 10² of 102.
        text = simplified(re.sub("[\uff01-\uff5e]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), text))
        text = re.sub("[“”「」]", '"', text.replace("’", "'"))
    text = _OPENING.sub("", text.strip())
    if not text.isascii():
        text = _CLAUSE_END.sub(" , ", plainly(text.rstrip("。.! ")))
    elif fronted := _FRONTED.fullmatch(text):
        text = f"{fronted[2]} {fronted[1].lower()[:1]}{fronted[1][1:]}"
    elif named := _NAMED_FIRST.fullmatch(text):
        text = f"{named[2]} is {named[1]}"
    found: list[str] = []
    for token in _TOKEN.findall(plainly(text) if text.isascii() else text):
        word = token.rstrip(".,;:!")
        if not word and token != ",":
            word = token  # "git add ." and "cd .."
        found += _spelled_out(word.strip('"') or word) if word else ()
        found += [","] * (word != token)
    while found[-1:] == [","]:
        found.pop()
    return found


def essence(text: str) -> tuple[str, ...]:
    """Equal for texts that differ only in case, spacing, closing stops, articles, politeness and a few spellings."""
    return (" ".join(text.split()),) if len(text) > _LONGEST else essence_of(tokens(text)) or (text,)


def essence_of(written: list[str]) -> tuple[str, ...]:
    words = [_folded(word, before) for before, word in zip(["", *written], written, strict=False)]
    negated = not NEGATIONS.isdisjoint(words)
    kept: list[str] = []
    for place, word in enumerate(words):
        after = words[place + 1] if place + 1 < len(words) else ""
        if word == ",":
            # A comma can turn a negation round, or split a number.
            is_idle = not negated and not (after[:1].isdigit() and words[place - 1][-1:].isdigit())
        elif word in ("a", "an"):
            is_idle = _is_article(written, place)
        else:
            is_idle = word in _FILLERS or (word in _EMPHASIS and not negated) or (word, after) == ("do", "not")
        if not is_idle or (place == 0 and word in ("is", "are")):
            kept.append("for" if word == "as" and "use" in kept else word)
    return ("not", *kept[1:]) if kept[:1] == ["never"] else tuple(kept)


def particulars(written: list[str]) -> list[str]:
    """The numbers, names and negations, in order."""
    return [
        word.lower()
        for before, word in zip([",", *written], written, strict=False)
        if word.lower() in NEGATIONS or WORDS.get(word.lower(), "").isdigit() or _is_name(word, before)
    ]


def _is_name(word: str, before: str) -> bool:
    if word[0] >= "\u2e80":
        return word in "零二两三四五六七八九十百千万亿"
    capital = word != word.lower() and word != "I" and (before != "," or not word.istitle())
    return capital or not (word == "," or word.replace("-", "").replace("'", "").isalpha())


def _spelled_out(word: str) -> list[str]:
    lower = word.lower()
    if lower in _SPELLED_OUT:
        return _SPELLED_OUT[lower].split()
    return [word[:-3], "not"] if lower.endswith("n't") and len(word) > 3 else [word]


def _folded(word: str, before: str) -> str:
    """Case matters in code, in paths and flags, and in units: 5 MB is not 5 Mb."""
    if word.startswith("`") and word.strip("`").lower() in _FILLERS | _EMPHASIS:
        return word
    word = word.strip("`") or word
    if not word.isalpha() or (before[-1:].isdigit() and len(word) <= 4 and not word.islower()):
        return word
    word = word.lower()
    return WORDS.get(word) or ALIASES.get(word, word)


def _is_article(written: list[str], place: int) -> bool:
    """Not the name in "plan A", "branch a is" or "a over b"."""
    after = written[place + 1].lower() if place + 1 < len(written) else ""
    is_lettered = any(len(word) == 1 and word.lower() in "bcxyz" for word in written)
    follows_a_name = after in ("and", "for", "from", "has", "into", "was", "with", "before", "after", "over", "not")
    return (place == 0 or written[place].islower()) and len(after) > 2 and not (is_lettered or follows_a_name)
