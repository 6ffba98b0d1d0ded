"""/v1/budget, /v1/health and /v1/tokens, which concern the whole store."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from longmemo import __version__
from longmemo.core.memory import checked_scope
from longmemo.servers.web import schemas
from longmemo.servers.web.guard import unauthorised
from longmemo.servers.web.routes import Strict
from longmemo.servers.web.verbs import Caller

router = APIRouter()


class Examination(Strict):
    check: bool = Field(False, description="Verify the whole store, as `longmemo check` does. It needs the main token.")


class NewToken(Strict):
    scope: str = Field(description="user:ID, agent:ID or project:NAME.")


@router.get("/budget", response_model=schemas.Budget)
def budget(call: Caller, _: Annotated[Strict, Query()]) -> JSONResponse:
    """What all scopes together have spent, against the limits. It needs the main token."""
    call.grant.require_whole_store()
    return JSONResponse(call.memory.budget())


@router.get("/health", response_model=schemas.Health, openapi_extra={"security": [{}]})
def health(call: Caller, request: Request, ask: Annotated[Examination, Query()]) -> Response:
    """Whether the server is up. It needs no token."""
    if not ask.check:
        return JSONResponse({"ok": True, "version": __version__})
    if request.state.grant is None:
        return unauthorised(offered="authorization" in request.headers)
    call.grant.require_whole_store()
    return JSONResponse(call.memory.check() | {"version": __version__})


@router.post("/tokens", response_model=schemas.Token)
async def make_token(call: Caller, request: Request, _: Annotated[Strict, Query()], new: NewToken) -> JSONResponse:
    """The token that is confined to a scope. It stays the same as long as the main token, which this needs."""
    call.grant.require_whole_store()
    return JSONResponse({"token": request.state.tokens.for_scope(new.scope), "scope": checked_scope(new.scope)})
