"""What a request must pass before its body is parsed: the bearer token, and the limit on size."""

import hmac

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OPEN_PATHS = ("/", "/health")
"""The page's form carries the token in a field, which the page checks itself."""


def is_token(given: str, token: str | None) -> bool:
    """Whether this is the server's token, or the server has none."""
    return token is None or hmac.compare_digest(given.encode(errors="replace"), token.encode(errors="replace"))


class Guard:
    """ASGI middleware. It counts the bytes that arrive, since a chunked body declares no length."""

    def __init__(self, app: ASGIApp, token: str | None, most_bytes: int) -> None:
        self.app = app
        self.token = token
        self.most_bytes = most_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        if scope["path"] not in _OPEN_PATHS and not is_token(given if scheme.lower() == "bearer" else "", self.token):
            detail = "Send the server's token as the header `Authorization: Bearer TOKEN`."
            return await JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        body, more = bytearray(), True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > self.most_bytes:
                detail = f"The request is larger than {self.most_bytes:,} bytes. Send fewer or shorter texts."
                return await JSONResponse({"detail": detail}, 413)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, replay, send)
