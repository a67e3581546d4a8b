"""Run the dashboard on loopback, for the one browser that was given its address."""

import contextlib
import gc
import secrets
import socket
import threading
import webbrowser
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from somtum.dashboard import edit_pages, history_pages, memory_pages, recall_pages, request, review_pages, token_pages
from somtum.dashboard.background import Background, prepare_overviews
from somtum.dashboard.request import endpoint
from somtum.memory import searching
from somtum.model import SomtumError
from somtum.projects import Project
from somtum.sessions import catalog, counting

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",  # With no-referrer, a form's Origin would be "null".
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class AccessCheck:
    """The token travels in every address. A cookie would also be sent to each other port of this machine."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
        self._ticket: str | None = None

    def ticket(self) -> str:
        """Stands in for the token once, on a browser's command line, which other users can read."""
        self._ticket = secrets.token_urlsafe(24)
        return self._ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._own_answer(Request(scope)) or self._app)(scope, receive, send_with_policy)

    def _own_answer(self, request: Request) -> Response | None:
        host, given = request.headers.get("host"), request.query_params.get("token", "").encode()
        if host not in self._hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("Refused: this request comes from another site.", 403)
        if self._ticket and secrets.compare_digest(given, self._ticket.encode()):
            self._ticket = None
            return RedirectResponse(f"/?token={self._token}", 303)
        if not secrets.compare_digest(given, self._token.encode()):
            return PlainTextResponse("Refused: open the whole address that `somtum serve` printed.", 403)
        return None


def _application(project: Project, token: str, background: Background) -> Starlette:
    routes = [
        Route("/", endpoint(token_pages.overview)),
        Route("/sessions", endpoint(token_pages.sessions)),
        Route("/session", endpoint(token_pages.session)),
        Route("/memories", endpoint(memory_pages.memories)),
        Route("/memory", endpoint(memory_pages.memory)),
        Route("/memory/change", endpoint(memory_pages.change), methods=["POST"]),
        Route("/memory/promoted", endpoint(memory_pages.remove_promoted), methods=["POST"]),
        Route("/memory/edit", endpoint(edit_pages.editor)),
        Route("/memory/edit", endpoint(edit_pages.save), methods=["POST"]),
        Route("/memory/draft", endpoint(edit_pages.keep_draft), methods=["POST"]),
        Route("/review", endpoint(review_pages.queue)),
        Route("/review", endpoint(review_pages.decide), methods=["POST"]),
        Route("/history", endpoint(history_pages.history)),
        Route("/history/session", endpoint(history_pages.transcript)),
        Route("/explain", endpoint(recall_pages.explain), methods=["GET", "POST"]),
        Route("/changes", request.changes),
        Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: request.no_such_page})
    app.state.project, app.state.token, app.state.background = project, token, background
    return app


def serve(project: Project, port: int = 0, open_browser: bool = True) -> None:
    """Port 0 is any free one. The database must be open."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise SomtumError(f"Port {port} is taken or not allowed. Choose another, or leave out --port.") from error
    port, token, background = listener.getsockname()[1], secrets.token_urlsafe(24), Background()
    guard = AccessCheck(_application(project, token, background), port, token)
    with listener, contextlib.suppress(KeyboardInterrupt):
        counting.scan()
        prepare_overviews()
        catalog.everywhere()  # It keeps what it reads, which the first page would otherwise wait for.
        request.load_templates()
        searching.search(project, "load the model", local=True)  # Or else the first keystroke would wait for it.
        gc.freeze()  # Each full collection would otherwise go through all that is loaded by now.
        background.start()
        print(f"The dashboard is at http://127.0.0.1:{port}/?token={token}\nPress Ctrl-C to stop it.", flush=True)
        if open_browser:
            # A browser that runs in the terminal does not return until it is closed.
            address = f"http://127.0.0.1:{port}/?token={guard.ticket()}"
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        # There is no access log, since each address holds the token.
        options = uvicorn.Config(guard, lifespan="off", ws="none", access_log=False, log_level="error")
        try:
            uvicorn.Server(options).run([listener])
        finally:
            background.stop()
