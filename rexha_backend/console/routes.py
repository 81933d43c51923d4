"""The console's static files, and the few read-only calls that it needs beyond the API."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends
from fastapi.responses import FileResponse

from rexha_backend.console import browse
from rexha_backend.errors import NotFound
from rexha_backend.workspace import Workspace

STATIC = Path(__file__).parent / "static"
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
HEADERS = {
    # The page can load nothing from another site, and no string in it can be turned into markup.
    "content-security-policy": "default-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


def console_routes(workspace: Workspace, guard: Callable[..., Any]) -> APIRouter:
    """`guard` is the dependency that checks a caller's key. The static files hold no data, and need none."""
    routes = APIRouter(include_in_schema=False)
    files = {str(file.relative_to(STATIC)): file for file in STATIC.rglob("*") if file.suffix in MEDIA_TYPES}
    guarded = [Depends(guard)]

    @routes.get("/")
    def page() -> FileResponse:
        return static("index.html")

    @routes.get("/console/{name:path}")
    def static(name: str) -> FileResponse:
        if name not in files:
            raise NotFound("The console has no such file.")
        return FileResponse(files[name], media_type=MEDIA_TYPES[files[name].suffix], headers=HEADERS)

    # These are POSTs so that an e-mail address, which can name a user, stays out of access logs.
    @routes.post("/console/search", dependencies=guarded, name="ConsoleSearch")
    def search(request: browse.SearchRequest) -> browse.Matches:
        return browse.search(workspace.store, request)

    @routes.post("/console/titles", dependencies=guarded, name="ConsoleTitles")
    def titles(request: browse.TitlesRequest) -> list[browse.Match]:
        return browse.titles(workspace.store, request)

    @routes.post("/console/tree", dependencies=guarded, name="ConsoleTree")
    def tree(request: browse.TreeRequest) -> browse.Branch:
        return browse.tree(workspace.store, workspace.settings.group_size, request)

    return routes
