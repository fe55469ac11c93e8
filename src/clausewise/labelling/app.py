"""The page's server: its files, and who may ask for them."""

from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clausewise import report
from clausewise.core.progress import Reporter
from clausewise.labelling import session as sessions
from clausewise.labelling.folder import EXPORTS, SUMMARY
from clausewise.labelling.routes import Routes
from clausewise.web.app import protect, refusal, word_refusals
from clausewise.web.guard import host_name
from clausewise.web.running import choose_token, is_local, listen, new_token, run_app

_STATIC = Path(__file__).parent / "static"
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}
"""Named here, since Windows may take them from a registry that is wrong."""
_MOST_BYTES, _GRACE_SECONDS = 1_000_000, 3
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def serve(
    folder: Path,
    options: sessions.ProjectOptions,
    reporter: Reporter,
    *,
    host: str,
    port: int,
    token: str | None = None,
    allow_host: Sequence[str] = (),
    ready: Callable[[str], object] | None = None,
) -> None:
    """Open the project, and answer until SIGINT or SIGTERM."""
    chosen = choose_token(token)
    token = chosen or new_token()
    sessions.check_not_open(folder)
    with listen(host, port) as listener, sessions.opened(folder, options, reporter) as session:

        def announce(url: str) -> None:
            # A browser sends no fragment to any server, so it reaches no log. The user's own token is never shown.
            link = f"{url}/" if chosen else f"{url}/#token={token}"
            session.announce(link)
            reporter.status(f"Label at {link} (Ctrl-C stops it). Every label is saved in {folder} at once.")
            if ready:
                ready(url)

        app = create_app(session, token, allow_host, local=is_local(listener.getsockname()[0]))
        run_app(app, listener, announce, _GRACE_SECONDS)


def create_app(session: sessions.Session, token: str, hosts: Collection[str] = (), *, local: bool = True) -> FastAPI:
    """`hosts` are further names by which it is reached."""

    @asynccontextmanager
    async def learning(_: FastAPI) -> AsyncIterator[None]:
        session.learner.start()
        yield

    app = FastAPI(openapi_url=None, lifespan=learning)
    # A link cannot send a header, so each result lies at an address of its own that only the page is told.
    files = {name: f"/files/{new_token()}/{name}" for name in (SUMMARY, *EXPORTS)}
    app.include_router(Routes(session, files).router)
    static = {f"/static/{path.relative_to(_STATIC).as_posix()}": path for path in _STATIC.rglob("*.*")}
    static |= {"/": _STATIC / "index.html", "/static/base.css": Path(report.__file__).parent / "templates" / "base.css"}

    free = [*static, *files.values()]
    protect(app, token=token, hosts=hosts if local else None, most_bytes=_MOST_BYTES, open_paths=free)
    app.add_middleware(_SameOrigin, hosts=hosts)
    word_refusals(app, lambda path, fault: f"{path[-1]}: {fault}.", "Reload the page.")

    @app.get("/files/{_}/{name}")
    async def result(name: str, request: Request) -> Response:
        path = session.folder / name
        if files.get(name) != request.scope["path"] or not path.exists():
            return refusal("There is no such result. Make it in the page, under Results.", 404)
        if name == SUMMARY:  # It states a policy of its own, and is kept from the page's origin.
            return FileResponse(path, headers={"Content-Security-Policy": "sandbox allow-scripts"})
        return FileResponse(path, filename=name)

    @app.get("/{_:path}")
    async def page(request: Request) -> Response:
        if not (path := static.get(request.scope["path"])):
            return refusal("There is no such page.", 404)
        return FileResponse(path, media_type=_TYPES.get(path.suffix, "text/plain"))

    return app


class _SameOrigin:
    """Refuses what another site's page sends, and tells the browser to load nothing from outside."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app, self._names = app, {*map(host_name, hosts)} - {""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "http" and not self._is_own(Headers(scope=scope)):
            detail = "The request comes from another site's page. Use the address that clausewise printed."
            return await refusal(detail, 403)(scope, receive, with_headers)
        return await self._app(scope, receive, with_headers)

    def _is_own(self, headers: Headers) -> bool:
        """Another port of this machine is another site."""
        origin = headers.get("origin")
        return origin is None or origin.partition("://")[2] == headers.get("host") or host_name(origin) in self._names
