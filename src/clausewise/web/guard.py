"""What a request must pass before its body is parsed (host, token and size), and what ends it early."""

import asyncio
import hmac
import ipaddress
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clausewise.core.messages import argument_name

SILENT_SECONDS = 60


def is_token(given: str, token: str | None) -> bool:
    """Whether this is the server's token, or the server has none."""
    return token is None or hmac.compare_digest(given.encode(errors="replace"), token.encode(errors="replace"))


def is_allowed(host: str, hosts: Collection[str]) -> bool:
    """Whether a `Host` header names this machine or one of `hosts`. Ports do not count.

    Any web page can point a name of its own at 127.0.0.1 (DNS rebinding), but the browser then sends that name.
    """
    name = host_name(host)
    try:
        return name in {"localhost", *map(host_name, hosts)} - {""} or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def host_name(host: str) -> str:
    """Without scheme and port. Empty if it is malformed."""
    try:
        return urlsplit(host if "//" in host else f"//{host}").hostname or ""
    except ValueError:
        return ""


@dataclass(eq=False, repr=False)
class Guard:
    """ASGI middleware. With `hosts` None, any `Host` is accepted. The `open_paths` need no token."""

    app: ASGIApp
    token: str | None
    hosts: Collection[str] | None
    most_bytes: int
    open_paths: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        try:
            self._admit(scope)
            await self._answer(scope, await self._body(receive), receive, send)
        except ClientDisconnect:
            pass
        except HTTPException as error:
            await JSONResponse({"detail": error.detail}, error.status_code, error.headers)(scope, receive, send)
        except asyncio.CancelledError:  # The server's time for finishing is up.
            detail = "The server stopped before it had the answer. Send the request again."
            await JSONResponse({"detail": detail}, 503, {"Retry-After": "1"})(scope, receive, send)
        return None

    def _admit(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if is_token(given if scheme.lower() == "bearer" else "", self.token):
            if self.token is not None:  # No strange page knows the token, and a proxy may pass on any name.
                return
        elif scope["path"] not in self.open_paths:
            detail = "Send the server's token as the header `Authorization: Bearer TOKEN`."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        if self.hosts is not None and not is_allowed(headers.get("host", "localhost"), self.hosts):
            raise HTTPException(
                400,
                "The Host header does not name this machine. Use localhost or 127.0.0.1, or give the name to the "
                f"server's {argument_name('allow_host')}.",
            )

    async def _body(self, receive: Receive) -> bytes:
        """It counts the bytes that arrive, since a chunked body declares no length."""
        body, more = bytearray(), True
        while more:
            try:
                async with asyncio.timeout(SILENT_SECONDS):
                    message = await receive()
            except TimeoutError:
                detail = f"The request's body stalled for {SILENT_SECONDS} seconds. Send it again."
                raise HTTPException(408, detail, {"Connection": "close"}) from None
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > self.most_bytes:
                detail = f"The request is larger than {self.most_bytes:,} bytes. Send fewer or shorter texts."
                raise HTTPException(413, detail)
        return bytes(body)

    async def _answer(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        """Run the route, and cancel it if its client leaves before the answer begins."""
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def forward(message: Message) -> None:
            leaving.cancel()
            await send(message)

        leaving = asyncio.ensure_future(receive())  # After the body, the only message left is the disconnect.
        route = asyncio.ensure_future(self.app(scope, replay, forward))
        try:
            await asyncio.wait([leaving, route], return_when=asyncio.FIRST_COMPLETED)
            if route.done() or leaving.cancelled():
                await route
        finally:
            leaving.cancel()
            route.cancel()
