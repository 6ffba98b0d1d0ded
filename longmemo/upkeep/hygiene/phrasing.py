"""Turns of phrase that mean the same, each with the plain form in which two texts are compared."""

import re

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
