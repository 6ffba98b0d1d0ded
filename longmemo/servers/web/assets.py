"""The viewer's files, and the build of D3 that a dependency brings."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fastapi import APIRouter, Response

from longmemo.core.errors import LongMemoError
from longmemo.servers.web.errors import NotFoundError

router = APIRouter(include_in_schema=False)

_STATIC = Path(__file__).parent / "static"
# Not `mimetypes`, which on Windows believes a registry that may call scripts plain text.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_D3_CARRIER, _D3_PATH = "gravis", "_internal/plotting/third_party/d3/d3.v7.min.def.js"
# That build registers itself with RequireJS. These lines stand in for it, and make the file an ES module.
_AS_MODULE = b"""const d3 = {};
export default d3;
const require = { defined: () => false };
const define = (name, needs, fill) => fill(d3);
"""


@router.get("/")
def viewer() -> Response:
    return asset("index.html")


@router.get("/static/d3.js")
def d3() -> Response:
    carrier = find_spec(_D3_CARRIER)  # Found, and never imported.
    path = Path(carrier.origin).parent / _D3_PATH if carrier and carrier.origin else None
    if path is None or not path.is_file():
        raise LongMemoError(f"D3 comes with the package {_D3_CARRIER}, which is missing. Install LongMemo again.")
    return Response(_AS_MODULE + path.read_bytes(), media_type=_TYPES[".js"])


@router.get("/static/{name:path}")
def asset(name: str) -> Response:
    path = _files().get(name)
    if path is None:
        raise NotFoundError("The viewer has no such file. Reload the page.")
    return Response(path.read_bytes(), media_type=_TYPES[path.suffix])


@cache
def _files() -> dict[str, Path]:
    return {path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("*") if path.suffix in _TYPES}
