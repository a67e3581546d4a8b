"""Runs the dashboard on loopback until it is interrupted."""

import contextlib
import secrets
import socket
import threading
import webbrowser
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from somtum.config import home
from somtum.dashboard import memory_pages, request, token_pages
from somtum.dashboard.request import endpoint
from somtum.dashboard.security import AccessCheck
from somtum.memory import searching
from somtum.model import SomtumError
from somtum.projects import Project
from somtum.sessions import counting

_SCAN_SECONDS = 15


def _application(project: Project, token: str) -> Starlette:
    routes = [
        Route("/", endpoint(token_pages.overview)),
        Route("/sessions", endpoint(token_pages.sessions)),
        Route("/session", endpoint(token_pages.session)),
        Route("/memories", endpoint(memory_pages.memories)),
        Route("/memory", endpoint(memory_pages.memory)),
        Route("/memory/edit", endpoint(memory_pages.edit), methods=["POST"]),
        Route("/memory/change", endpoint(memory_pages.change), methods=["POST"]),
        Route("/explain", endpoint(memory_pages.explain), methods=["POST"]),
        Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: request.no_such_page})
    app.state.project, app.state.token = project, token
    return app


def serve(project: Project, port: int = 0, open_browser: bool = True) -> None:
    """Port 0 is any free one. The database must be open."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise SomtumError(f"Port {port} is taken or not allowed. Choose another, or leave out --port.") from error
    port, token, stopped = listener.getsockname()[1], secrets.token_urlsafe(24), threading.Event()
    guard = AccessCheck(_application(project, token), port, token)
    with listener, contextlib.suppress(KeyboardInterrupt):
        counting.scan()
        request.load_templates()
        searching.search(project, "load the model", local=True)  # Or else the first keystroke would wait for it.
        threading.Thread(target=_keep_scanning, args=(stopped,), daemon=True).start()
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
            stopped.set()


def _keep_scanning(stopped: threading.Event) -> None:
    while not stopped.wait(_SCAN_SECONDS):
        try:
            counting.scan()
        except Exception as error:  # noqa: BLE001 - the pages still show the last scan
            home.log_failure("scanning for the dashboard", error)
