"""The project's Prefect server, which also serves the report pages of the folders that runs have cleaned."""

import os
from pathlib import Path
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from datenorm.lake.outputs.layout import PAGE
from datenorm.lake.storage.place import Place, digest
from datenorm.pipeline.services import HOST
from datenorm.report.text import visible

REPORTS_PATH, INDEX = "/reports", "index.html"
REPORTS_URL = "DATENORM_REPORTS_URL"  # the variable in which `datenorm up` tells its runs where the pages are served
# A report quotes users' text, so the sandbox keeps it from the API that shares its origin.
_HEADERS = {"Content-Security-Policy": "sandbox allow-scripts", "Cache-Control": "no-cache"}


def _served_folders() -> Path:
    """Holds a file for each records folder, named by its key, with its path inside."""
    return Path(os.environ["PREFECT_HOME"], "reports")


class ReportLinks:
    """Where the pages of a records folder are: at URLs under `datenorm up`, and otherwise at their paths."""

    def __init__(self, records: Place) -> None:
        self._records, self._url = records, None
        if records.local and REPORTS_URL in os.environ:
            key = digest(records.path)[:8]
            _served_folders().mkdir(exist_ok=True)
            (_served_folders() / key).write_bytes(os.fsencode(records.path))
            self._url = f"{os.environ[REPORTS_URL]}/{key}"

    def _link(self, relative: str) -> str:
        if self._url:
            return f"{self._url}/{quote(os.fsencode(relative))}"
        return visible((self._records / relative).name)

    def report(self, sidecars: str) -> str:
        return self._link(f"{sidecars.removeprefix(f'{self._records.name}/')}/{PAGE}")

    def index(self) -> str | None:
        return self._link(INDEX) if (self._records / INDEX).exists() else None


async def _page(request: Request) -> Response:
    """Pages only: the records also hold data, such as the quarantined files."""
    path = request.path_params["path"]
    pointer = _served_folders() / request.path_params["key"]
    if Path(path).name not in (PAGE, INDEX) or not pointer.is_file():
        raise HTTPException(404)
    files = StaticFiles(directory=os.fsdecode(pointer.read_bytes()), check_dir=False)
    response = await files.get_response(path, request.scope)
    response.headers.update(_HEADERS)
    return response


def _latest_index(_request: Request) -> Response:
    for pointer in sorted(_served_folders().glob("*"), key=os.path.getmtime, reverse=True):
        if Path(os.fsdecode(pointer.read_bytes()), INDEX).exists():
            return RedirectResponse(f"{REPORTS_PATH}/{pointer.name}/{INDEX}")
    return PlainTextResponse("There is no report yet. Each run links to those of its files.")


def create_app() -> Starlette:
    from prefect.server.api.server import create_app as prefect_app

    routes = [Route("/", _latest_index), Route("/{key}/{path:path}", _page)]
    loopback_only = Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])
    app = prefect_app()
    # First, because Prefect's own pages answer every path.
    app.routes.insert(0, Mount(REPORTS_PATH, Starlette(routes=routes, middleware=[loopback_only])))
    return app
