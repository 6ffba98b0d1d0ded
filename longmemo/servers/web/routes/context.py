"""/v1/handoff, /v1/state and /v1/profile."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse
from pydantic import Field

from longmemo.providers import tokens
from longmemo.servers.web import schemas
from longmemo.servers.web.routes import Scoped, SessionId
from longmemo.servers.web.verbs import Caller

router = APIRouter()


class InSession(Scoped):
    session: SessionId = None


class Assignment(InSession):
    task: str | None = Field(None, description="What the subagent is to do.")
    max_tokens: int | None = Field(None, description="The most that the block may hold.")
    record: list[str] = Field([], description="The name of a record to include whole. Repeatable.")


class StateChange(InSession):
    task: str | None = Field(None, description='The current task; "" clears it.')
    todo: str | None = None
    blocker: str | None = None
    done: int | None = Field(None, description="The number of a to-do or blocker to close.")


class ProfileChange(Scoped):
    field: str = Field(description="A short name, such as stack, language or style.")
    value: str


@router.get("/handoff", response_model=schemas.Handoff)
def handoff(call: Caller, ask: Annotated[Assignment, Query()]) -> JSONResponse:
    """The context block for a subagent."""
    scope = call.grant.scope(ask.scope)
    text = call.memory.handoff(ask.task, ask.max_tokens, scope=scope, session=ask.session, records=ask.record)
    return JSONResponse({"text": text, "tokens": tokens.counter()(text)})


@router.get("/state", response_model=schemas.State)
def state(call: Caller, ask: Annotated[InSession, Query()]) -> JSONResponse:
    """The task, to-dos and blockers."""
    return JSONResponse(call.memory.state(scope=call.grant.scope(ask.scope), session=ask.session))


@router.post("/state", response_model=schemas.State)
def change_state(call: Caller, ask: Annotated[Scoped, Query()], change: StateChange) -> JSONResponse:
    """Change the task, to-dos or blockers, and return them all."""
    scope = call.grant.scope(ask.scope, change.scope)
    return JSONResponse(call.memory.state(scope=scope, **change.model_dump(exclude={"scope"})))


@router.get("/profile", response_model=schemas.Profile)
def profile(call: Caller, ask: Annotated[Scoped, Query()]) -> JSONResponse:
    """What is known of the scope's user."""
    return JSONResponse(call.memory.profile(scope=call.grant.scope(ask.scope)))


@router.post("/profile", response_model=schemas.Memory)
def set_profile(call: Caller, ask: Annotated[Scoped, Query()], change: ProfileChange) -> JSONResponse:
    """Set one field of the profile. Its old value stays in the history."""
    scope = call.grant.scope(ask.scope, change.scope)
    return JSONResponse(call.memory.set_profile(change.field, change.value, scope=scope).to_json())
