"""The page and its files. It may run its own scripts and styles, and nothing else."""

from functools import cache
from importlib import resources
from pathlib import Path

from fastapi import HTTPException, Response
from fastapi.responses import HTMLResponse

_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)


@cache
def _files() -> dict[str, bytes]:
    """Read once, so that a request never names a path, and an upgrade cannot mix two versions."""
    with resources.as_file(resources.files("motekey.admin") / "static") as folder:
        found = (path for path in folder.rglob("*") if path.suffix in (*_TYPES, ".html"))
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def response() -> HTMLResponse:
    return HTMLResponse(_files()["page.html"], headers={"Content-Security-Policy": _POLICY})


async def file(name: str) -> Response:
    if name not in _files() or (kind := _TYPES.get(Path(name).suffix)) is None:
        raise HTTPException(404, "the page has no such file")
    return Response(_files()[name], media_type=kind)
