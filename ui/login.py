"""Access control: a classroom's passphrase login, and otherwise this machine only.

The middleware runs before every page, file, upload and websocket.
"""

import hashlib
import secrets
from collections import deque
from collections.abc import Mapping
from ipaddress import ip_address
from time import monotonic

from itsdangerous import BadSignature, Signer
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from service.hosting.classroom import classroom, passphrase
from service.hosting.visitors import has_logged_out, log_out
from service.rendering.templates import render

COOKIE = "graphlocator_visitor"
COOKIE_SECONDS = 180 * 24 * 3600
LOG_OUT_PATH = "log_out"  # the page, and where its form is sent
VISITOR_PATH = "visitor"  # where a tab asks whose login its browser holds
MAX_FORM_BYTES = 4096
MAX_GUESSES_PER_MINUTE = 60
_WRONG = "That is not the passphrase. Check its capitals and spaces."
_TOO_MANY = "There have been too many wrong passphrases. Try again in a minute."
_NOT_HOSTED = "This app serves other machines only in hosted mode: graphlocator serve --classroom."


def visitor_from_cookies(cookies: Mapping[str, str]) -> str | None:
    """The visitor's id, if logged in. It is a hash, since the cookie itself is a secret."""
    try:
        secret = Signer(passphrase()).unsign(cookies.get(COOKIE, ""))
    except BadSignature:
        return None
    visitor = hashlib.sha256(secret).hexdigest()[:32]
    return None if has_logged_out(visitor) else visitor


class LoginMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._wrong_guesses: deque[float] = deque(maxlen=MAX_GUESSES_PER_MINUTE)  # their times

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler: ASGIApp
        # Logging out takes a POST, which no link or other site can send with the cookie.
        if visitor := _visitor_requesting(scope, "POST", LOG_OUT_PATH):
            handler = _log_out(visitor)
        elif visitor := _visitor_requesting(scope, "GET", VISITOR_PATH):
            handler = PlainTextResponse(visitor, headers={"Cache-Control": "no-store"})
        elif scope["type"] == "lifespan" or _is_admitted(HTTPConnection(scope)):
            handler = self._app
        elif scope["type"] == "websocket":
            handler = WebSocketClose()
        elif classroom():
            handler = await _log_in(Request(scope, receive), self._wrong_guesses)
        else:
            handler = PlainTextResponse(_NOT_HOSTED, 403)
        await handler(scope, receive, send)


def _is_admitted(connection: HTTPConnection) -> bool:
    if classroom():
        return visitor_from_cookies(connection.cookies) is not None
    server_address, port = connection.scope.get("server") or ("", None)
    return port is None or ip_address(server_address).is_loopback  # no port: a Unix socket


def _visitor_requesting(scope: Scope, method: str, path: str) -> str | None:
    is_match = scope.get("method") == method and scope["path"].endswith(f"/{path}")
    return visitor_from_cookies(HTTPConnection(scope).cookies) if is_match and classroom() else None


def _log_out(visitor: str) -> Response:
    log_out(visitor)
    response = RedirectResponse("./", 303)
    response.delete_cookie(COOKIE)
    return response


async def _log_in(request: Request, wrong_guesses: deque[float]) -> Response:
    size = int(request.headers.get("content-length", 0))
    if request.method != "POST" or not 0 < size <= MAX_FORM_BYTES:
        return HTMLResponse(render("login", refusal=""), 401)
    form = await request.form()
    typed = str(form.get("passphrase", "")).strip()
    # One limit for all visitors, since a class behind one router or proxy has one address.
    if len(wrong_guesses) == wrong_guesses.maxlen and monotonic() - wrong_guesses[0] < 60:
        return HTMLResponse(render("login", refusal=_TOO_MANY), 429)
    if not secrets.compare_digest(typed.encode(), passphrase().encode()):
        wrong_guesses.append(monotonic())
        return HTMLResponse(render("login", refusal=_WRONG), 401)
    # A relative redirect keeps a shared link's query, and cannot lead to another site.
    response = RedirectResponse(f"?{request.url.query}", 303)
    cookie = Signer(passphrase()).sign(secrets.token_hex(16)).decode()
    is_https = request.url.scheme == "https"
    seconds = None if "shared" in form else COOKIE_SECONDS
    response.set_cookie(COOKIE, cookie, seconds, secure=is_https, httponly=True)
    return response
