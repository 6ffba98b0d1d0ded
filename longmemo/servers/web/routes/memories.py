"""/v1/recall and /v1/memories."""

from typing import Annotated

from fastapi import APIRouter, Path, Query
from fastapi.responses import JSONResponse
from pydantic import Field

from longmemo.core.memory import KINDS, PRIVACIES, TYPES
from longmemo.recall.explicit import EVERYTHING
from longmemo.servers.web import schemas
from longmemo.servers.web.routes import MOST_RESULTS, Limit, Scoped, SessionId, Time
from longmemo.servers.web.verbs import Caller

router = APIRouter()

Id = Annotated[str, Path(description="A memory's id, or at least its first four characters.")]


class Filters(Scoped):
    kind: list[str] = Field([], description=f"One of: {', '.join(KINDS)}. Repeatable.")
    type: list[str] = Field([], description=f"One of: {', '.join(TYPES)}. Repeatable.")
    as_of: Time = None
    since: Time = None
    until: Time = None


class Question(Filters):
    query: str = Field(description=f"What to look for; `{EVERYTHING}` gives the newest.")
    limit: Limit | None = None
    min_score: float | None = Field(None, description="The least relevance, from 0 to 1.")
    channels: str | None = Field(None, description="Some of keyword,vector,graph.")
    sources: str | None = Field(None, description="Some of memory,sessions.")
    explain: bool = False


class Listing(Filters):
    limit: Limit = 100
    cursor: str | None = Field(None, description="The `next` of the page before.")


class NewMemory(Scoped):
    text: str
    kind: str = Field("fact", description=f"One of: {', '.join(KINDS)}.")
    importance: float | None = Field(None, description="From 0 to 1. The default depends on the kind.")
    why: str | None = None
    files: list[str] = Field([], description="Paths from the repository's root.")
    tags: list[str] = Field([], description="Labels.")
    supersedes: list[str] | str | None = Field(None, description="The ids of the memories that it replaces.")
    at: Time = None
    privacy: str | None = Field(None, description=f"One of: {', '.join(PRIVACIES)}.")
    session: SessionId = None


class Forgetting(Scoped):
    purge: bool = Field(False, description="Also erase the text from the disk, for good.")


@router.get("/recall", response_model=schemas.Hits)
def recall(call: Caller, ask: Annotated[Question, Query()]) -> JSONResponse:
    """Search by keyword, meaning and graph together. Best first."""
    limit = ask.limit or (MOST_RESULTS if ask.query.strip() == EVERYTHING else None)
    given = ask.model_dump(exclude={"scope", "limit", "explain"})
    hits = call.memory.recall(limit=limit, scope=call.grant.scope(ask.scope), **given)
    return JSONResponse({"results": [hit.to_json(ask.explain) for hit in hits]})


@router.get("/memories", response_model=schemas.Page)
def list_memories(call: Caller, ask: Annotated[Listing, Query()]) -> JSONResponse:
    """A page of the current memories, newest first."""
    return JSONResponse(call.memory.page(scope=call.grant.scope(ask.scope), **ask.model_dump(exclude={"scope"})))


@router.post("/memories", response_model=schemas.Memory, status_code=201)
def remember(call: Caller, ask: Annotated[Scoped, Query()], new: NewMemory) -> JSONResponse:
    """Store a memory durably. Saying the same again reinforces it, and returns the first with `repeats` raised."""
    if new.privacy == "team":  # It would go to the repository's remote.
        call.grant.require_whole_store("Sharing with the team")
    saved = call.memory.remember(scope=call.grant.scope(ask.scope, new.scope), **new.model_dump(exclude={"scope"}))
    return JSONResponse(saved.to_json(), 201)


@router.get("/memories/{id}", response_model=schemas.Memory)
def show(call: Caller, ask: Annotated[Scoped, Query()], id: Id) -> JSONResponse:
    """One memory, whole, superseded or not."""
    return JSONResponse(call.memory.show(id, scope=call.grant.scope(ask.scope)).to_json())


@router.delete("/memories/{id}", response_model=schemas.Forgotten)
def forget(call: Caller, ask: Annotated[Forgetting, Query()], id: Id) -> JSONResponse:
    """Take a memory out of every result and view. It works in read-only mode too."""
    gone = call.memory.forget(id, ask.purge, scope=call.grant.scope(ask.scope))
    return JSONResponse({"results": [memory.to_json() for memory in gone], "purged": ask.purge})
