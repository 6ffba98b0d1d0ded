"""Find the words that may label a secret. This runs on every prompt, so it needs no regex."""

from collections.abc import Iterator
from typing import NamedTuple

Span = tuple[int, int]

PASSWORD = "password"  # Its value may be anything, even a plain word.
SECRET = "secret"  # The same in a setting, but in a sentence the word has other senses.
PIN = "pin"  # Its value is digits.
TOKEN = "token"  # Its value was made by a machine.
KEY = "key"  # It names many things, of which only the random ones are secret.
LOGIN = "login"  # It goes with a user's name, and perhaps a password after that.

_STEMS = {
    PASSWORD: (
        "pass",
        "pw",
        "p/w",
        "psk",
        "密码",
        "密碼",
        "口令",
        "secret word",
        "seed phrase",
        "recovery phrase",
        "助记词",
    ),
    SECRET: ("secret", "shared key", "wifi key", "network key"),
    PIN: ("pin", "otp", "cvv", "cvc", " code", "验证码", "驗證碼", "安全码", "门禁码", "提取码"),
    TOKEN: ("token", "key", "auth", "密钥", "秘钥", "私钥", "密鑰", "金鑰", "令牌", "授权码"),
    LOGIN: (
        *("login", "logon", "log in", "log on", "logged in", "sign in", "signin", "cred", "account", "user", "ssh"),
        *("admin", "root", "管理员"),
        *("登录", "登陆", "登入", "登錄", "账号", "帐号", "帳號", "账户", "账密", "用户", "凭据", "凭证"),
    ),
}
_NAME = "abcdefghijklmnopqrstuvwxyz0123456789_.-"
_STAGES = ("prod", "production", "staging", "dev", "test")
_SAME_THING = ("", "word", "wd", "wrd", "d", "phrase", "code", "key", "accesskey", "keybase", "wordconfirmation")
_KEY_OWNERS = ("api", "access", "private", "account", "app", "master", "signing", "encryption", "license", "auth")
_PASSWORD_OWNERS = ("db", "database", "admin", "root", "wifi", "wi-fi", "ssh", "sudo", "vpn", "smtp", "user")
_SECRET_OWNERS = ("client", "shared", "jwt", "webhook", "app", "api", "signing", "session", "hmac")
_CODE_OWNERS = (
    "door",
    "gate",
    "alarm",
    "access",
    "unlock",
    "verification",
    "security",
    "recovery",
    "backup",
    "2fa",
    "one-time",
    "sms",
    "mfa",
)
_NOT_SECRET = ("public", "pub", "cache", "primary", "foreign", "idempotency", "partition", "object", "sort", "page")


class Label(NamedTuple):
    kind: str
    start: int
    end: int  # Of the whole name: `password_prod`, not `pass`.


def labels(lowered: str) -> Iterator[Label]:
    for kind, stems in _STEMS.items():
        for stem in stems:
            start = lowered.find(stem)
            while start >= 0:
                end = start + len(stem)
                ahead = lowered[end : end + 30] if stem.isascii() else ""
                rest = ahead[: len(ahead) - len(ahead.lstrip(_NAME))].rstrip(".-")
                before = lowered[max(0, start - 30) : start]
                if meant := _meaning(kind, stem, before, rest) if stem.isascii() else kind:
                    yield Label(meant, start, end + len(rest))
                start = lowered.find(stem, end)


def _meaning(kind: str, stem: str, before: str, rest: str) -> str | None:
    """`DB_PASSWORD` and `apiKey` name secrets; `password_min_length`, `bypass` and `sort_key` do not."""
    rest = rest.strip("0123456789_.-").replace("_", "").replace("-", "")
    owner, starts_word = before.rstrip("_-. "), not (before[-1:].isascii() and before[-1:].isalpha())
    if stem == " code":
        return PIN if not rest and owner.endswith(_CODE_OWNERS) else None
    if kind == PIN:
        return PIN if starts_word and rest in ("", "code") else None
    if kind == LOGIN:
        return LOGIN if starts_word and rest in ("", "s", "to", "name", "ential", "entials") else None
    if stem in ("pass", "pw", "psk") and not rest:
        if owner.endswith(_PASSWORD_OWNERS) or before.endswith(("_", "-", ".", '"', "&", "?")):
            return PASSWORD
        return None if not starts_word else SECRET if stem == "pass" else PASSWORD
    if rest.endswith(("id", "name", "path", "file", "url", "arn", "or")) or (
        kind == TOKEN and owner.endswith(_NOT_SECRET)
    ):
        return None
    if stem == "key":
        return TOKEN if not rest and owner.endswith((*_KEY_OWNERS, "secret")) else KEY
    if stem == "auth":
        return TOKEN if not rest and before.endswith(("_", '"')) else LOGIN if rest in ("", "enticate") else KEY
    if kind == PASSWORD and rest == "words":
        return SECRET
    if rest not in _SAME_THING and not rest.endswith(_STAGES):
        return KEY
    return PASSWORD if kind == SECRET and (owner.endswith(_SECRET_OWNERS) or before.endswith("_")) else kind
