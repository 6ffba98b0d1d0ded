"""/v1/sessions."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse
from pydantic import Field

from longmemo.core.errors import UsageError
from longmemo.servers.web import schemas
from longmemo.servers.web.routes import Limit, Scoped, Time
from longmemo.servers.web.verbs import Caller
from longmemo.store.session_log import TIER_OF

router = APIRouter(prefix="/sessions")


class OfProject(Scoped):
    project: str | None = None


class SessionListing(OfProject):
    since: Time = None
    until: Time = None
    limit: Limit = 20


class SessionSearch(OfProject):
    query: str
    type: str | None = Field(None, description="Only operations of this type.")
    limit: Limit = 20


class Restoring(OfProject):
    what: str | None = Field(None, description="A session's id, a date or a question. The default is the last session.")


class OfSession(Scoped):
    session: str | None = Field(None, description="A session's id. The default is the scope's latest.")


class NewSession(OfSession):
    task: str | None = None
    project: str | None = None
    new: bool = Field(False, description="Begin afresh, even if there is a session to resume.")


class NewOperation(OfSession):
    type: str = Field(description=f"One of: {', '.join(TIER_OF)}.")
    text: str
    next: str | None = Field(None, description="What comes next.")


class NewSummary(OfSession):
    text: str | None = Field(None, description="The default is made from the session's log.")
    next: str | None = Field(None, description="What comes next.")


class Exchange(Scoped):
    session: str | None = Field(None, description="Your name for the conversation, if a user has several.")
    message: str = Field(description="What the user said.")
    reply: str = Field("", description="What the assistant answered.")


@router.get("", response_model=schemas.Sessions)
def list_sessions(call: Caller, ask: Annotated[SessionListing, Query()]) -> JSONResponse:
    """Sessions, newest first."""
    found = call.memory.sessions(scope=call.grant.scope(ask.scope), **ask.model_dump(exclude={"scope"}))
    return JSONResponse({"results": found})


@router.post("", response_model=schemas.Started)
def start_session(call: Caller, ask: Annotated[Scoped, Query()], new: NewSession) -> JSONResponse:
    """Start a session, or resume one."""
    scope = call.grant.scope(ask.scope, new.scope)
    # Ids are unique across scopes, so a confined token may choose none: a refusal would show that one is taken.
    if call.grant.confined_to and new.session is not None:
        call.memory.require_session(new.session, call.grant.confined_to)
    return JSONResponse(call.memory.start_session(scope=scope, **new.model_dump(exclude={"scope"})))


@router.post("/log", response_model=schemas.Logged)
def log_operation(call: Caller, ask: Annotated[Scoped, Query()], new: NewOperation) -> JSONResponse:
    """Add an operation to a session's log."""
    scope = call.grant.scope(ask.scope, new.scope)
    return JSONResponse(call.memory.log_operation(scope=scope, **new.model_dump(exclude={"scope"})))


@router.post("/summarize", response_model=schemas.Session)
def summarize_session(call: Caller, ask: Annotated[Scoped, Query()], new: NewSummary) -> JSONResponse:
    """Store a session's summary."""
    scope = call.grant.scope(ask.scope, new.scope)
    return JSONResponse(call.memory.summarize_session(scope=scope, **new.model_dump(exclude={"scope"})))


@router.post("/queue", response_model=schemas.Queued)
def queue_exchange(call: Caller, ask: Annotated[Scoped, Query()], new: Exchange) -> JSONResponse:
    """Hand over one exchange of a chat, so that what is worth keeping in it is remembered."""
    scope = call.grant.scope(ask.scope, new.scope)
    if scope is None:
        raise UsageError("An exchange belongs to one user. Name the scope, such as user:42.")
    return JSONResponse(call.memory.queue_exchange(scope=scope, **new.model_dump(exclude={"scope"})))


@router.get("/restore", response_model=schemas.Restored)
def restore_session(call: Caller, ask: Annotated[Restoring, Query()]) -> JSONResponse:
    """What was done in a session, or in a period."""
    return JSONResponse(call.memory.restore_session(ask.what, project=ask.project, scope=call.grant.scope(ask.scope)))


@router.get("/search", response_model=schemas.Operations)
def search_sessions(call: Caller, ask: Annotated[SessionSearch, Query()]) -> JSONResponse:
    """Search the sessions' logs."""
    found = call.memory.search_sessions(scope=call.grant.scope(ask.scope), **ask.model_dump(exclude={"scope"}))
    return JSONResponse({"results": found})
