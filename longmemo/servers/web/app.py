"""The application: routes behind the guard."""

from functools import cache
from typing import Any

from fastapi import FastAPI
from starlette.types import ASGIApp

from longmemo import __version__
from longmemo.servers.web import assets, shapes
from longmemo.servers.web.access import Tokens
from longmemo.servers.web.errors import handle_errors
from longmemo.servers.web.guard import Guard
from longmemo.servers.web.routes import context, memories, sessions, store, viewer
from longmemo.servers.web.served import Served

_FAILURES: dict[int | str, dict[str, Any]] = {
    "default": {"model": shapes.Error, "description": "The cause of the failure, and its fix."}
}


def build(memory: Served, tokens: Tokens) -> ASGIApp:
    return Guard(api(), memory, tokens)


@cache
def api() -> FastAPI:
    """The routes alone. The guard hands each request its store."""
    app = FastAPI(
        title="LongMemo",
        version=__version__,
        summary="Long-term memory for AI agents. Replies have the shapes of the commands' --json.",
        docs_url=None,  # Both pages load their scripts from a CDN.
        redoc_url=None,
        redirect_slashes=False,  # curl does not follow, and shows nothing, so a write would seem to have worked.
        generate_unique_id_function=lambda route: route.name,
    )
    for public in (memories, context, sessions, store):
        app.include_router(public.router, prefix="/v1", responses=_FAILURES)
    app.include_router(viewer.router, prefix="/viewer", include_in_schema=False)
    app.include_router(assets.router)
    handle_errors(app)
    return app
