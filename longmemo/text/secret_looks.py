"""How much a word looks like a secret, judged with no regard to the words around it."""

import re
from enum import IntEnum
from functools import lru_cache


class Look(IntEnum):
    NONE = 0  # It stands for a secret or says where one is: `$TOKEN`, `<password>`, /run/secrets/db.
    TERM = 1  # It says something else: base64url, Auth0, 8-64, v1.2, `settings.password`.
    WORD = 2  # sunshine, GitHub, db_main
    ODD = 3  # hunter2, 482913, 9fceb02
    LIKELY = 4  # admin123, s3cret
    STRONG = 5  # Tr0ub4dor!, xK9mQ2vL
    RANDOM = 6  # Long, and made by a machine.


_PLACEHOLDER = (
    r"\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\$\d|\$env:\w+|[$#]?\{.*|\$\(.*|%\w+%|(?:%(?:\(\w+\))?s:?)+|<[^>]*>?\W*|\[redacted.*|[\W_]*"
    r"|(?i:[\w-]{0,8}(?:xxx+|\*\*\*+|\.\.\.|…)|(?:your|insert|enter)[ _-].*|null|none|nil|true|false|undefined)"
)
_LOCATION = r"(?:~|\.{1,2})?(?:/[a-z_.-][a-z0-9_.-]*)+/?|[a-z]{2,10}://.*|arn:.*|[A-Z]:\\.*"
_CODE = (
    r"[A-Za-z_][\w.]*+(?:\((?:[\w.,=]*+\).*|[a-z_][a-z_.,=()]*+)?|\[(?:[\w:-]*+\].*)?|<\w+>.*)"  # f(x), a[i], List<T>
    r"|(?:[a-z_]\w*+|[A-Z]\w*+(?=\.[A-Z_]{2}|\.[a-z]))(?:\??\.[A-Za-z_]++)++(?:[^\w!@#$%^&*].*)?"
    r"|[A-Z]++\d?(?:_[A-Z]++\d?)++"
)
_TERM = (
    r"[~<>]?\d{1,3}(?:[-~+,.:/x]\d{0,3})*+(?:-?[a-z]{1,10}|%)?|\d{4}-\d\d-\d\d.*|v?\d++(?:\.[\dx]++)++(?:-[\w.]++)?"
    r"|(?:256|512|1024|2048|4096)-?bits?|--?[a-z][a-z-]*+|#\d++|\.[a-z][\w.]*+"
    r"|[\w.+-]++@[a-z][\w-]*+(?:\.[a-z]++)++|@?[a-z][a-z/-]++@v?\d\d?(?:\.\w++)*+"  # an address, a package
    r"|[\w./-]{1,100}\.(?:com|org|net|io|dev|cn|local|internal|md|txt|py|[jt]sx?|go|rs|java|json|ya?ml|toml|env|pem|sh)"
    r"(?::\d++)?"
)
# Standards and products that are named with a number.
_NUMBERED = (
    r"(?:sha|aes|rsa|base|utf|o?auth|argon|pbkdf|bcrypt|md|crc|blake|chacha|poly|[hrep]s|ed|x|p|ec|s|r|k|v|http|tls|ssl|"
    r"ipv|fido|u|wpa|saml|pkcs|rfc|iso|cve|u?int|float|(?:var)?char|uuid_?v?|log|neo|route|sqlite|python|boto|psycopg|"
    r"i|e)[-#]?(?:\d\d?|128|256|384|509|512|1305|2048|4096|25519|(?<=rfc)\d++|(?<=rfc-)\d++|(?<=iso)\d++)(?!\d)"
    r"(?:[a-z]{0,2}|url|with)(?![a-z])|1password|[2m]fa"
)
_TECHNICAL = (
    " str string text varchar char int integer number bool boolean bytes any object hash bcrypt scrypt aes rsa hmac "
    "jwt oauth uuid hex ascii unicode json bearer env vault bitwarden keychain keepass lastpass await todo tbd n/a "
)


def is_placeholder(value: str) -> bool:
    return re.fullmatch(_PLACEHOLDER, value) is not None


@lru_cache(maxsize=256)
def look_of(value: str) -> Look:
    if is_placeholder(value) or re.fullmatch(_LOCATION, value):
        return Look.NONE
    word = value.rstrip("!")
    if re.fullmatch(_CODE, word) and not (len(word) >= 32 and is_random(word)):
        return Look.NONE
    if f" {word.lower()} " in _TECHNICAL or re.fullmatch(_TERM, word):
        return Look.TERM
    # Argon2PasswordHasher and aes-256-gcm are plain names once the standards in them are set aside.
    parted = re.sub(r"(?<=[a-z\d])(?=[A-Z][a-z]{2}|[A-Z]{3})", " ", word).lower()
    unnamed, names = re.subn(f"(?<![a-z\\d])(?:{_NUMBERED})", "", parted)
    if names and re.fullmatch(r"[a-z _./+-]*", unnamed) and not is_random(word):
        return Look.TERM
    look = _by_characters(word)
    return Look(look + 1) if word != value and Look.ODD <= look < Look.STRONG else look


def is_random(value: str, piece: float = 3) -> bool:
    """Names are made of words, while chance changes between capitals, small letters and digits all the time."""
    if len(value) < 15 or " " in value or _in_words(value):
        return False
    return _is_choppy(value, piece) or (piece >= 3 and len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", value)) >= 3)


def _is_choppy(value: str, piece: float) -> bool:
    pieces = re.findall(r"[A-Z]?[a-z]++|[A-Z]++|\d++", value)
    return len(pieces) >= 4 and sum(map(len, pieces)) < piece * len(pieces)


def _in_words(value: str) -> bool:
    """Half of it is words, set off by capitals or by punctuation."""
    words = re.findall(r"[A-Z][a-z]{3,12}+|(?<![A-Za-z\d])[a-z]{3,12}+(?!\d++[a-z])", value)
    return 2 * sum(len(word) for word in words if re.search("[aeiouy]", word)) > len(value)


def _by_characters(word: str) -> Look:
    if is_random(word):
        return Look.RANDOM
    has_digit, has_letter = re.search(r"\d", word), re.search(r"[A-Za-z]", word)
    has_both_cases = word not in (word.lower(), word.upper())
    if len(word) < 4:
        return Look.WORD
    if len(word) >= 6 and has_letter and re.search(r"[!@#$%^&*?~]", word) and (has_digit or has_both_cases):
        # root@db1, repo#12 and *Bold* are no passwords.
        is_usual = re.fullmatch(r"[a-z][\w.-]{2,}@[a-z][a-z.-]*\d*|(?:PR|[a-z/-]+)#\d+|[@*&]+[\w.-]+\**", word)
        return Look.ODD if is_usual else Look.STRONG
    if len(word) >= 8 and has_both_cases and word.isalnum() and _is_choppy(word, 2.3):
        return Look.STRONG
    is_hash = re.fullmatch(r"[0-9a-f]+", word) and not re.fullmatch(r"[a-f]+\d+", word)
    if (
        len(word) >= 6
        and word.isalnum()
        and not is_hash
        and re.search(r"[a-z]\d{3,}$|[A-Za-z][0135][a-z]|^\d{3,}[a-z]", word)
    ):
        return Look.LIKELY
    is_odd = has_digit or re.search(r"[!@#$%^&*+]|(?:[a-z]{4}-[a-z]*){2}[a-z]{4}", word) or _is_choppy(word, 2.3)
    return Look.ODD if is_odd else Look.WORD
