"""What every request passes before a route sees it: Host, Origin, token and size."""

import re

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from longmemo.core.errors import LongMemoError
from longmemo.core.files import decode
from longmemo.servers.web.access import Tokens
from longmemo.servers.web.errors import refusal
from longmemo.servers.web.typed_queries import in_utf8
from longmemo.servers.web.verbs import Served
from longmemo.text.redact import watched

MAX_BODY = 1_000_000

_MOST_DRAINED = 100 * MAX_BODY
# Any port will do, since an SSH tunnel may change it. A name that someone else controls will not.
_OUR_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?", re.IGNORECASE)
_NO_DATA = re.compile(r"/|/openapi\.json|/static/.*|/v1/health")
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    b"form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_SAFETY = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]
_TOO_LARGE = f"The body is over the limit of {MAX_BODY:,} bytes. Send the text in parts, or use `longmemo import`."


class Guard:
    def __init__(self, app: ASGIApp, memory: Served, tokens: Tokens) -> None:
        self._app = app
        self._memory = memory
        self._tokens = tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with watched() as redacted:

            async def send_safely(message: Message) -> None:
                if message["type"] == "http.response.start":
                    notices = [(b"longmemo-notice", notice.encode())] if (notice := redacted()) else []
                    message["headers"] = [*message["headers"], *notices, *_SAFETY]
                await send(message)

            await self._answer(scope, receive, send_safely)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        refused = _from_elsewhere(scope, headers) or self._authorise(scope, headers)
        if not refused and int(headers.get("content-length", 0)) > MAX_BODY:
            refused = refusal(413, _TOO_LARGE)
        if refused and "expect" in headers:  # The client waits for our word before it sends the body.
            return await refused(scope, receive, send)
        try:
            body = await _body(receive, keep=0 if refused else MAX_BODY)
        except ConnectionAbortedError:
            return None
        if refused or body is None:
            return await (refused or refusal(413, _TOO_LARGE))(scope, receive, send)
        try:
            unread = [{"type": "http.request", "body": body and decode(body, "The body").encode()}]
        except LongMemoError:
            return await refusal(400, "The body is not text. Send JSON, in UTF-8.")(scope, receive, send)

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        # Every body is JSON, whatever `curl -d` calls it. The token, not the type, keeps out other pages' forms.
        others = [header for header in scope["headers"] if header[0] != b"content-type"]
        scope["headers"] = [*others, (b"content-type", b"application/json")]
        scope["query_string"] = in_utf8(scope["query_string"])
        return await self._app(scope, replay, send)

    def _authorise(self, scope: Scope, headers: Headers) -> Response | None:
        scheme, _, offered = headers.get("authorization", "").partition(" ")
        is_bearer = scheme.lower() == "bearer"
        grant = self._tokens.grant(offered.strip().encode("latin-1")) if is_bearer else None
        scope["state"] = {"grant": grant, "memory": self._memory, "tokens": self._tokens}
        return None if grant or _NO_DATA.fullmatch(scope["path"]) else unauthorised(offered=is_bearer)


def unauthorised(*, offered: bool) -> Response:
    cause = "The token is wrong" if offered else "A token is needed"
    fix = "Send the one that `longmemo serve` was given or printed, in the header `Authorization: Bearer TOKEN`."
    return refusal(401, f"{cause}. {fix}", {"www-authenticate": "Bearer"})


def _from_elsewhere(scope: Scope, headers: Headers) -> Response | None:
    host = headers.get("host", "")
    if not _OUR_HOST.fullmatch(host):
        return refusal(403, "The Host header names another machine. Address this server as 127.0.0.1 or localhost.")
    own_origin = f"http://{host.lower()}"
    # A link on another page may lead to the viewer, which holds no data until it has a token.
    is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and scope["path"] != "/"
    if is_foreign or headers.get("origin", own_origin) != own_origin:
        return refusal(403, "Other web pages may not call this server. Call it from a program, with no Origin header.")
    return None


async def _body(receive: Receive, keep: int) -> bytes | None:
    """None if it is longer than `keep`. It is read on even then: a client that is cut off never sees the reason."""
    parts, size, more = [], 0, True
    while more and size <= _MOST_DRAINED:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ConnectionAbortedError
        size += len(message["body"])
        more = message.get("more_body", False)
        if size <= keep:
            parts.append(message["body"])
    return b"".join(parts) if size <= keep else None
