"""The web application. It answers only its own page, on the loopback interface."""

from __future__ import annotations

import os
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from svmsym.errors import InputError
from svmsym.playground import files, panels, picture, stepping
from svmsym.playground.menu import menu
from svmsym.playground.state import State
from svmsym.playground.workers import Job, Lane
from svmsym.render.html import STYLE
from svmsym.wording import option

LOOPBACK = "127.0.0.1"
LARGEST_REQUEST = 100_000
QUICK: dict[str, Job] = {"picture": picture.picture, "step": stepping.step}
LATER: dict[str, Job] = {
    "solvers": panels.solvers,
    "derivation": panels.derivation,
    "exact": panels.exact,
    "working": panels.working,
    "data": files.data,
    "primal": files.primal,
    "handout": files.handout,
    "points": files.points,
}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class OwnPageOnly:
    """Refuses what another site can make a browser send.

    A foreign Host is a name that was rebound to this address. A foreign Origin is another page,
    even one from another port of this computer.
    """

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        ending = "" if port == 80 else f":{port}"
        self._hosts = {f"{name}{ending}" for name in (LOOPBACK, "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        app = self._app
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            host = headers.get("host", "").lower()
            if host not in self._hosts or headers.get("origin") not in (None, f"http://{host}"):
                app = PlainTextResponse("The playground answers only its own page.", 403)
        await app(scope, receive, with_headers)


def application(time_limit: float) -> Starlette:
    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[dict[str, Any]]:
        quick, later = Lane(time_limit), Lane(time_limit)
        try:
            yield {"quick": quick, "later": later}
        finally:
            quick.close()
            later.close()

    choices = menu()
    routes = [
        Route("/api/menu", lambda request: _json(choices)),
        Route("/api/{job}", _work, methods=["POST"]),
        Route("/report.css", lambda request: Response(STYLE, media_type="text/css")),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return Starlette(routes=routes, lifespan=lifespan, max_body_size=LARGEST_REQUEST)


async def _work(request: Request) -> Response:
    name = request.path_params["job"]
    if (job := (QUICK | LATER).get(name)) is None:
        raise HTTPException(404)
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise HTTPException(415, "A request must be JSON.")
    try:
        state = msgspec.json.decode(await request.body(), type=State)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise HTTPException(400, f"The request cannot be read: {error}") from None
    lane: Lane = request.state.quick if name in QUICK else request.state.later
    return _json(await lane.run(job, state, request.is_disconnected))


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value, enc_hook=float), media_type="application/json")


def serve(port: int, time_limit: float, announce: Callable[[str], None]) -> None:
    """Until it is interrupted. `announce` gets the address once connections are accepted."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(
            f"cannot listen on port {port}: {reason}. Try {option('port', 0)}."
        ) from None
    os.environ["PYTHONSAFEPATH"] = "1"  # The workers must import nothing from the working folder.
    with listener, suppress(KeyboardInterrupt):
        # Otherwise each reply's last packet waits some 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        app = OwnPageOnly(application(time_limit), port)
        config = uvicorn.Config(
            app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=1
        )
        announce(f"http://{LOOPBACK}:{port}/")
        uvicorn.Server(config).run([listener])
