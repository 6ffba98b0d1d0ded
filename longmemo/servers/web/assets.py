"""The viewer's files."""

from functools import cache
from pathlib import Path

from fastapi import APIRouter, Response

from longmemo.servers.web.errors import NotFoundError

router = APIRouter(include_in_schema=False)

_STATIC = Path(__file__).parent / "static"
# Not `mimetypes`, which on Windows believes a registry that may call scripts plain text.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


@router.get("/")
def viewer() -> Response:
    return asset("index.html")


@router.get("/static/{name:path}")
def asset(name: str) -> Response:
    path = _files().get(name)
    if path is None:
        raise NotFoundError("The viewer has no such file. Reload the page.")
    return Response(path.read_bytes(), media_type=_TYPES[path.suffix])


@cache
def _files() -> dict[str, Path]:
    return {path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("*") if path.suffix in _TYPES}
