"""Take secrets and <private> spans out of text before it is written anywhere.

This runs on every prompt. A regex is compiled only once a substring has called for it, and starts with a literal
where it can, which lets the engine skip through a long log. Repeats are possessive or bounded, so time stays linear.
"""

import re
from collections.abc import Iterator

from longmemo.core.errors import UsageError
from longmemo.text.secret_labels import Span, labels

REDACTED = "[redacted]"

_MORE_PREFIXES = (
    *("glffct-", "glft-", "glimt-", "glagent-", "glsoat-", "GR1348941", "glc_", "dor_v1_", "shppa_", "sk_prod_"),
    *("rk_prod_", "p8e-", "CLOJARS_", "dp.pt.", "duffel_live_", "duffel_test_", "dt0c01.", "EZAK", "EZTK", "fo1_"),
    *("FLWSECK", "fio-u-", "HRKU-", "api_org_", "ico-", "s-s4t2", "NRAK-", "NRII-", "sha256~", "pscale_", "pnu_"),
    *("pul-", "rdme_", "rubygems_", "tk-us-", "xkeysib-", "sm_aat_", "sm_pat_", "sm_sat_", "shippo_", "squ_", "sqp_"),
    *("sqa_", "sgp_", "EAAA", "EAAC", "EAAM", "tfp_", "hvb.", "AQVN", "dnkey-", "ops_eyJ", "AKCp", "ABSK", "v1.0-"),
)
# Prefixes, and what follows them. Matched in the text as it was written.
_TOKENS = (
    (("sk-",), r"(?=[a-z_-]{0,60}+[A-Z0-9])[\w-]{20,}+"),  # OpenAI, Anthropic, DeepSeek, DashScope and others
    (("sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"), r"[A-Za-z0-9+/=]{16,}+"),  # Stripe
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\w{20,}+"),
    (("glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-"), r"[\w-]{20,}+(?:\.[\w-]++)*+"),
    (("AKIA", "ASIA", "ABIA", "ACCA"), r"[A-Z0-9]{16}(?![A-Za-z0-9])(?:[\s,:/]{1,3}[A-Za-z0-9+/]{40}(?![\w=]))?"),
    (("AIza", "GOCSPX-", "1//0"), r"[\w-]{24,}+"),  # Google
    (("ya29.",), r"[\w.-]{20,}+"),
    (("xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xoxc-", "xapp-"), r"\d[\w-]{9,}+"),  # Slack
    (("npm_", "hf_", "gsk_", "r8_", "pplx-", "xai-", "lin_api_", "ntn_", "sbp_", "dapi"), r"[A-Za-z0-9]{30,}+"),
    (("shpat_", "shpss_", "shpca_", "dop_v1_", "doo_v1_", "figd_", "dckr_pat_", "glsa_"), r"[\w-]{24,}+"),
    (("pypi-Ag", "hvs.", "ATATT3", "sntrys_", "sntryu_", "lsv2_", "pcsk_", "tvly-", "PMAK-"), r"[\w=-]{24,}+"),
    (("sb_secret_", "sq0atp-", "sq0csp-", "tskey-auth-", "tskey-api-", "AGE-SECRET-KEY-1"), r"[\w-]{20,}+"),
    (("LTAI", "AKID", "AKLT"), r"[A-Za-z0-9]{12,}+"),  # Aliyun, Tencent, Volcengine
    (("SG.",), r"[\w-]{16,64}+\.[\w-]{16,}+"),  # SendGrid
    (("SK", "AC", "key-"), r"[0-9a-f]{32}(?![A-Za-z0-9])"),  # Twilio, Mailgun
    (
        _MORE_PREFIXES,
        r"(?=[\w+/=.-]{0,60}?(?:\d[A-Za-z]++\d|[a-z][A-Z]{2}|[A-Z][a-z][A-Z]|[A-Za-z\d]{16}))[\w+/=-]{15,}+(?:\.[\w+/=-]{4,}+)*+",
    ),
    (("A3-",), r"[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}+){4,5}+"),  # 1Password
    (("API-",), r"[A-Z0-9]{26}(?![\w-])"),  # Octopus
    (("eyJ",), r"(?<![_-]eyJ)[\w-]{8,2000}+\.[\w=-]++(?:\.[\w=-]++){0,3}+"),  # JWT
)
_ARGUMENT = r"""(?P<secret>"[^"\n]{1,200}+"|'[^'\n]{1,200}+'|[!#-&(-_a-~]++)"""
_SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,300}?"
# Cues that must all be present, and a pattern whose `secret` group is taken out. Matched in lower-cased text.
_SETTINGS = (
    (
        ("echo ", "|"),
        r"""echo (?:-n )?(?!["']?[$\[])"""
        + _ARGUMENT
        + r" *+\|[^\n|;&]{0,200}?(?:--password-stdin|sudo -s\b|--with-token)",
    ),
    (
        ("@", "://"),
        r"://[^\s/:@]{0,200}+:(?!\d{1,5}[/?#])(?P<secret>[!#-&(-.0-~]{1,300}|[!#-&(-?A-~]{1,100}+)@(?=[\w\[$])",
    ),
    (("@", "://"), r"://(?P<secret>[a-z0-9_-]{32,200}+)@"),
    (("@tcp(",), r":(?P<secret>[!#-&(-9;-~]{1,100})@tcp\("),
    (
        ("authorization",),
        r"""authorization\\?["']?\]?[ \t]{0,4}[:=,][ \t]{0,4}\\?["']?"""
        r"(?:(?:basic|bearer|token|bot|apikey|negotiate)[ \t]++(?!auth|token|header|scheme)|(?=[a-z_-]{0,40}+\d))"
        r"(?P<secret>[\w.~+/=:-]{6,}+)",
    ),
    (("bearer ",), r"bearer ++(?=[a-z._-]{0,40}+\d|[\w-]{32})(?P<secret>[\w.~+/=-]{12,}+)"),
    (("cookie:",), r"cookie: ?(?P<secret>[\w.-]{1,60}+=[!#-&(-:<-~]{12,}+(?:; ?[\w.-]++=[!#-&(-:<-~]*+)*+)"),
    (("hooks.slack.com/",), r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<secret>[\w/]{16,}+)"),
    (("/api/webhooks/",), r"/api/webhooks/(?P<secret>\d++/[\w-]{16,}+)"),  # Discord
    (("/bot/v2/hook/",), r"/bot/v2/hook/(?P<secret>[\w-]{16,}+)"),  # Feishu
    (("/webhookb2/",), r"/webhookb2/(?P<secret>[\w@/-]{16,}+)"),  # Teams
    (("sig=",), r"sig=(?P<secret>[\w%+/=-]{24,}+)"),  # signed URLs
    (("signature=",), r"signature=(?P<secret>[\w%+/=-]{24,}+)"),
    ((":aa",), r":(?<=\d{8}:)(?P<secret>aa[\w-]{30,}+)"),  # Telegram
    (("q~",), r"(?P<secret>[\w~.-]{3}\dq~[\w~.-]{31,}+)"),  # Azure client secrets
    (("identified ",), r"identified (?:with \w++ )?by " + r"""(?P<secret>'[^'\n]{1,200}+'|"[^"\n]{1,200}+")"""),
)
# Cues, and a command that takes a password. Matched as written: mysql's -p is a password and its -P a port.
_COMMANDS = (
    (("curl ",), r"""\s(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])["']?[^\s:"']{0,100}+:""" + _ARGUMENT),
    (("mysql", "mariadb"), r"\s-p" + _ARGUMENT),
    (("sshpass", "docker login", "podman login", "az login", "mongosh", "mongodump"), r"\s-p ?" + _ARGUMENT),
    (("redis-cli",), r"\s-a " + _ARGUMENT),
    (("htpasswd ",), r"-[a-zA-Z]{0,4}b[a-zA-Z]{0,4}(?: [^\s|;&]{1,200}+){1,2} " + _ARGUMENT),
    (("sqlcmd",), r"\s-P ?" + _ARGUMENT),
)
_KEY_BLOCK = (
    r"-----? ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-----?"
    r"(?:(?:[^-]|-(?!---))*+-----? ?END [A-Z0-9 ]{0,50}+-----?"
    # With no end line, the key reaches as far as its headers and base64 do.
    r"|(?:(?:\s|\\+[nr])*+(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+|[A-Za-z0-9+/=]{16,}+))*+"
    r"(?:(?:\r?\n|\\+n)[A-Za-z0-9+/=]{1,15}+(?![^\r\n\\\"']))?)"
)
_MAX_ROUNDS = 5


def redact(text: str, patterns: tuple[str, ...] = ()) -> str:
    """`text` with each secret, and each match of the user's own `patterns`, replaced by [redacted]."""
    # Taking one secret out can lay bare another that it touched.
    for _ in range(_MAX_ROUNDS):
        before = text
        lowered = _lowered(text)
        if "<private" in lowered:
            text = _without_private(text, lowered)
            lowered = _lowered(text)
        text = _replaced(text, [*_known_secrets(text, lowered), *_judged(text, lowered), *_own(text, patterns)])
        if text == before:
            break
    return text


def without_long_spans(text: str) -> str:
    """Less what may run over many lines, and so must go before a text is cut: <private> spans and private keys."""
    if "<private" in (lowered := _lowered(text)):
        text = _without_private(text, lowered)
    return re.sub(_KEY_BLOCK, REDACTED, text) if "PRIVATE KEY" in text else text


def _lowered(text: str) -> str:
    """Lower case with every position kept: İ is the one letter that would grow."""
    return text.replace("İ", "I").lower()


def _without_private(text: str, lowered: str) -> str:
    kept, depth, start = [], 0, 0
    for tag in re.finditer(r"<(/?)private(?:\s[^<>]{0,100}+)?>", lowered):
        if not tag[1]:
            if not depth:
                kept.append(text[start : tag.start()])
            depth += 1
        elif depth:
            depth -= 1
            start = tag.end()
    return "".join(kept) + ("" if depth else text[start:])


def _known_secrets(text: str, lowered: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        yield from (match.span() for match in re.finditer(_KEY_BLOCK, text))
    for prefixes, body in _TOKENS if _has_long_word(text) else ():
        for prefix in prefixes:
            if prefix in text:
                yield from _tokens(text, prefix, body)
    for cues, pattern in _SETTINGS:
        if all(cue in lowered for cue in cues):
            yield from _secret_groups(pattern, lowered, text)
    for commands, option in _COMMANDS:
        for command in commands:
            if command in text and " -" in text:
                yield from _secret_groups(command.strip() + _SAME_COMMAND + option, text, text)


def _judged(text: str, lowered: str) -> Iterator[Span]:
    """Most prompts have no label and no long run of letters and digits, and load nothing more."""
    found = list(labels(lowered))
    alphanumeric = b" " * 48 + b"x" * 10 + b" " * 7 + b"x" * 26 + b" " * 6 + b"x" * 26 + b" " * 133
    may_be_random = b"x" * 18 in text.encode("ascii", "replace").translate(alphanumeric)
    if found or may_be_random:
        from longmemo.text.named_secrets import named_secrets, unnamed_secrets

        yield from named_secrets(text, lowered, found)
        yield from unnamed_secrets(text) if may_be_random else ()


def _has_long_word(text: str) -> bool:
    """Every token is at least 16 visible ASCII characters, which most prompts never string together."""
    visible = b" " * 33 + b"x" * 30 + b" " + b"x" * 63 + b" " * 129  # "?" is what other characters are encoded as
    return b"x" * 16 in text.encode("ascii", "replace").translate(visible)


def _tokens(text: str, prefix: str, body: str) -> Iterator[Span]:
    # A token starts a word, or follows an escape such as \n or %20. In ASCII mode a Chinese character is no letter.
    starts_word = (
        rf"(?:(?<![A-Za-z0-9]{'.' * len(prefix)})|(?<=\\[nrt]{'.' * len(prefix)})|(?<=%..{'.' * len(prefix)}))"
    )
    pattern = re.escape(prefix) + starts_word + f"(?:{body})"
    return (match.span() for match in re.finditer(pattern, text, re.ASCII))


def _secret_groups(pattern: str, searched: str, text: str) -> Iterator[Span]:
    for match in re.finditer(pattern, searched, re.ASCII):
        from longmemo.text.secret_looks import is_placeholder

        start, end = match.span("secret")
        if text[start] in "\"'":
            start, end = start + 1, end - 1
        if not is_placeholder(text[start:end]):
            yield start, end


def _own(text: str, patterns: tuple[str, ...]) -> Iterator[Span]:
    for pattern in patterns:
        try:
            compiled = re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise UsageError(
                f"The redaction pattern {pattern[:80]!r} is not a regular expression: {error}. "
                "Correct it in memory-config.json."
            ) from None
        yield from (match.span() for match in compiled.finditer(text) if match[0])


def _replaced(text: str, spans: list[Span]) -> str:
    if not spans:
        return text
    # Earlier marks join in, so that a pattern that matches a part of one leaves it as it is.
    spans += [mark.span() for mark in re.finditer(re.escape(REDACTED), text)]
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join(pieces) + text[position:]
