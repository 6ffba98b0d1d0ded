"""Find secrets that have no shape of their own by the name before them: `password=x`, "密码是 x".

The same names fill ordinary talk about software, so the value is judged too, the more strictly the looser the form.
"""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_PASSWORDS = ("pass", "pw", "secret", "密码", "密碼", "口令")
_NAMES = (*_PASSWORDS, "token", "key", "auth", "credential", "密钥", "秘钥", "密鑰", "金鑰", "令牌", "授权码")
_KEY_OWNERS = ("api", "access", "private", "account", "app", "master", "signing", "encryption", "license", "auth")
_SAME_THING = ("", "word", "wd", "d", "phrase", "code", "key", "accesskey", "keybase", "wordconfirmation")
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_.-"
_SIGNS = tuple("=:：\"'`\\*>是为為就还都已改换设設")
_JUDGED = 120  # characters of an unquoted value; a longer one is taken or left whole
_BARE = (
    r"(?:(?![&;,][\w ]{1,30}=|</|\\n)[!#-&(-_a-~]|(?<=\w)'(?=\w))"  # up to the next parameter, tag or escaped line end
)

_AFTER_NAME = (
    r"""(?P<rest>(?<![ -~])|[\w.-]{0,30}+)(?:\\?["'`]\]?|\*\*)?"""
    r"(?:(?P<sign>,?\s{1,40}+\"?value\"?: ?"  # Kubernetes puts the value on the line after the name
    r"|[ \t]{0,20}+(?::=|=>|=(?!=)|:(?!:)(?: ?(?:str|string) ?=)?|：)(?:\*\*(?= ))?[ \t]{0,20}+)"
    r"|(?P<tag>>)"
    r"|(?P<prose>(?: (?:for|of|to|on)(?: [\w.@'-]{1,40}+){1,4}?)? (?:is|was|to)(?: now| still| set to)?:? "
    r"| ?(?:就是|还是|都是|是|为|為|已?[改换][成为]了?|[设設]置?[成为為])[:：]? ?)"
    r"|(?P<space> |(?<![ -~])))"
    r"""(?:\\?(?P<quote>["'`“‘「])(?P<quoted>(?:(?!\\?(?P=quote))(?:\\.|[^\n”’」])){1,400}+)\\?(?:(?P=quote)|[”’」])"""
    rf"""|["']?(?P<bare>{_BARE}{{1,{_JUDGED}}}+))"""
)
_PLACEHOLDER = (
    r"\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\$\d|\$env:\w+|[$#]?\{.*|\$\(.*|%\w+%|%(?:\(\w+\))?s|<[^>]*>?\W*|\[redacted.*|[\W_]*"
    r"|(?i:[\w-]{0,8}(?:xxx+|\*\*\*+|\.\.\.|…)|(?:your|insert|enter)[ _-].*|null|none|nil|true|false|undefined)"
)
_LOCATION = r"(?:~|\.{1,2})?(?:/[a-z_.-]+)+|https?://.*"
_EXPRESSION = (
    r"[A-Za-z_][\w.]*+(?:\((?:[\w.,=]*+\)|$|[\"'])|\[(?:[\w:-]*+\]|$|[\"'])|<\w+>)"  # f(x), a[i], List<T>
    r"|(?:[a-z_]\w*+|[A-Z]\w*+(?=\.[A-Z_]{2}|\.[a-z]))(?:\??\.[A-Za-z_]++)++(?!\w|[!@#$%^&*])"
    r"|[A-Z]++(?:_[A-Z]++)++(?!\w)"
)
_VARIABLE = r"(?i:[a-z_]*(?:password|passwd|secret|token|key|pwd)[a-z_]*)"
_ORDINARY = (
    " str string text varchar char int integer number bool boolean bytes any object required optional empty blank "
    "wrong incorrect invalid correct right valid fine ok okay good bad weak strong short long secure insecure safe "
    "hidden set unset reset sent kept lost gone there here same different this that it yes no not new old unknown "
    "mandatory plaintext plain cleartext public private visible random unique default stale forgotten known "
    "hash bcrypt scrypt argon2 argon2id argon2i pbkdf2 md5 sha1 sha256 sha-256 sha512 aes aes-256 aes256 base64 "
    "utf-8 utf8 jwt oauth oauth2 hs256 rs256 ed25519 uuid bearer env vault 1password bitwarden keychain "
    "case-sensitive read-only one-time write-only include omit same-origin await login todo tbd n/a "
)


def named_secrets(text: str, lowered: str) -> Iterator[Span]:
    """`lowered` is `text` in lower case, position for position."""
    for name in _NAMES:
        start = lowered.find(name)
        while start >= 0:
            position = start + len(name)
            match = _may_be_set(lowered, start, position) and re.compile(_AFTER_NAME, re.ASCII).match(lowered, position)
            if match:
                first, last = _value_span(match)
                is_secret = _is_secret(name, lowered[max(0, start - 40) : start], match, text[first:last], last)
                if is_secret:
                    yield first, last
                if is_secret or last - first >= _JUDGED:
                    position = last
            start = lowered.find(name, position)


def is_placeholder(value: str) -> bool:
    """Whether a value only stands for a secret: `$TOKEN`, `<password>`, `***`."""
    return re.fullmatch(_PLACEHOLDER, value) is not None


def _may_be_set(lowered: str, start: int, end: int) -> bool:
    """Spares a prompt that merely mentions a token the cost of compiling the patterns."""
    ahead = lowered[end : end + 100]
    if lowered[start].isascii():
        ahead = ahead.lstrip(_NAME_CHARACTERS)
    if ahead.lstrip().startswith((*_SIGNS, "value:")) or ahead.startswith((" is", " was", " to ")):
        return True
    if ahead.startswith((" for ", " of ", " on ")) and (" is" in ahead or " was" in ahead or " to " in ahead):
        return True
    next_word = ahead.removeprefix(" ").partition(" ")[0]
    return not set(next_word).isdisjoint("0123456789") or _is_flag(lowered[max(0, start - 40) : start])


def _is_flag(before: str) -> bool:
    return before.rpartition(" ")[2].startswith("--")


def _value_span(match: re.Match[str]) -> Span:
    """An unquoted value ends before the sentence's punctuation."""
    if match["quoted"] is not None:
        return match.span("quoted")
    first, value = match.start("bare"), match["bare"]
    if len(value) == _JUDGED and (whole := re.compile(f"{_BARE}++", re.ASCII).match(match.string, first)):
        value = whole[0]
    return first, first + len(value.rstrip(".,;:)}]\\?"))


def _is_secret(name: str, before: str, match: re.Match[str], value: str, end: int) -> bool:
    quoted, is_flag, following = match["quoted"] is not None, _is_flag(before), match.string[end : end + 20]
    value = value if quoted else value[:_JUDGED]
    if match["tag"] and not following.startswith("</"):
        return False
    if match["space"] is not None and (value.startswith("-") or (match["rest"].endswith(".") and not is_flag)):
        return False
    if not _names_a_secret(name, before, match["rest"]):
        found = bool(match["sign"]) and _is_random(value) and not _names_an_identifier(name, before, match["rest"])
    elif name in _PASSWORDS:
        found = _is_password(value, match, is_flag, following)
    elif match["space"] is not None and not is_flag:
        found = _is_random(value)
    else:
        found = _is_token(value, assigned=match["sign"] == "=" or (quoted and bool(match["sign"])) or is_flag)
    if not found or is_placeholder(value) or f" {value.lower()} " in _ORDINARY:
        return False
    return quoted or not _is_code(
        value, following, in_env_file=match["sign"] == "=" and following[:1] not in (",", ")")
    )


def _is_code(value: str, following: str, *, in_env_file: bool) -> bool:
    """`password=db_password` passes a variable on, while `PASSWORD=supersecret` is a weak password."""
    if re.fullmatch(_LOCATION, value) or re.match(_EXPRESSION, value + following):
        return True
    if not re.fullmatch(_VARIABLE, value):
        return False
    return not in_env_file or "_" in value or value.lower() in ("password", "token")


def _names_a_secret(name: str, before: str, rest: str) -> bool:
    """True of `DB_PASSWORD` and `apiKey`; not of `password_min_length`, `max_tokens`, `bypass` or `sort_key`."""
    rest = rest.strip("0123456789_.-").replace("_", "").replace("-", "")
    if name == "pw" and before[-1:].isalpha() and not rest:
        return False
    if name == "pass" and not rest:
        return before.endswith(("_", "-", ".", "db", '"', "&", "?"))
    if name == "key":
        return not rest and before.rstrip("_-. ").endswith((*_KEY_OWNERS, "secret"))
    if name == "auth":
        return not rest and before.endswith(("_", '"'))
    return rest in _SAME_THING or rest.endswith(("prod", "production", "staging", "dev", "test"))


def _names_an_identifier(name: str, before: str, rest: str) -> bool:
    return rest.endswith(("id", "name", "path", "file", "url", "arn", "or")) or (
        name == "key"
        and before.rstrip("_- ").endswith(("public", "pub", "cache", "primary", "idempotency", "partition", "object"))
    )


def _is_password(value: str, match: re.Match[str], is_flag: bool, following: str) -> bool:
    quoted = match["quoted"] is not None
    if quoted and " " in value and re.search(r"(?i)password|secret", value):
        return False  # a label or an error message
    if quoted and match["space"] is not None:
        return is_flag or (value.isascii() and (match["quote"] == "'" or _has_more_than_letters(value)))
    if quoted:
        return not re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|(?i:password)|.*密[码碼].*", value)
    if match["sign"] == "=" or match["tag"]:
        return True
    if match["space"] is not None and not is_flag:
        return len(value) >= 6 and bool(re.search(r"\d", value)) and _has_more_than_letters(value)
    if _has_more_than_letters(value):
        return True
    if len(value) < 4 or value.endswith(("ed", "ing", "ly", "able")) or not value[0].isalpha():
        return False
    if match["sign"] and match["sign"].strip() == "=" and following.startswith(","):
        return False  # a variable
    # A plain word is the password only if the sentence does not run on.
    return is_flag or following.lstrip(" ")[:1] in ("", *"\r\n#.,;，。；")


def _has_more_than_letters(value: str) -> bool:
    """Unlike a word, and unlike a count such as `8-64` or `12-character`."""
    if len(value) < 4 or re.fullmatch(r"\d{1,3}(?:[-~+]\d{0,3}|-?[a-z]{1,10})|\d{4}-\d\d-\d\d", value):
        return False
    return bool(re.search(r"[\d!@#$%^&*+]|[a-z][A-Z].*[A-Z]|(?:[a-z]{4}-[a-z]*){2}[a-z]{4}", value))


def _is_token(value: str, assigned: bool) -> bool:
    if " " in value or not value.isascii():
        return False
    if assigned:
        return len(value) >= 16 or (len(value) >= 6 and _has_more_than_letters(value))
    return len(value) >= 8 and _has_more_than_letters(value)


def _is_random(value: str) -> bool:
    """Long, and changing between letters and digits more often than a name does."""
    return len(value) >= 16 and " " not in value and len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", value)) >= 3
