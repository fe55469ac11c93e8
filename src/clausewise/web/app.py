"""What every app of ours has: `/health`, refusals as JSON, and the guard in front of its routes."""

import json
from collections.abc import Callable, Collection, Sequence

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from clausewise.core.errors import InputError
from clausewise.core.result import as_json
from clausewise.web.errors import Refused
from clausewise.web.guard import Guard

NOT_UTF8 = "The request is not valid UTF-8. Encode it as UTF-8 and send it again."


def protect(
    app: FastAPI, *, token: str | None, hosts: Collection[str] | None, most_bytes: int, open_paths: Collection[str]
) -> None:
    """Add `/health` and the `Guard`. Call it before adding a route that takes any path."""

    @app.head("/health", include_in_schema=False)
    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers as long as the server runs, also to HEAD. It needs no token."""
        return {"status": "ok"}

    app.add_middleware(Guard, token=token, hosts=hosts, most_bytes=most_bytes, open_paths={"/health", *open_paths})


def word_refusals(app: FastAPI, invalid: Callable[[Sequence[str], str], str], advice: str) -> None:
    """`invalid` words a bad field from its path and its fault. `advice` follows a body that is no JSON."""

    async def refuse(_: Request, error: Exception) -> Response:
        if isinstance(error, RequestValidationError):  # FastAPI's own answer would echo the whole input.
            first = error.errors()[0]
            return refusal(invalid([*map(str, first["loc"])], first["msg"]), Refused.status)
        if isinstance(error, InputError):
            return refusal(str(error), status_of(error))
        is_misencoded = isinstance(error.__cause__, UnicodeDecodeError)
        return refusal(NOT_UTF8 if is_misencoded else f"The body cannot be read as JSON. {advice}", 400)

    for kind in (InputError, RequestValidationError, 400):
        app.add_exception_handler(kind, refuse)


def status_of(error: InputError) -> int:
    """The HTTP status that answers it."""
    return error.status if isinstance(error, Refused) else Refused.status


def refusal(detail: str, status: int) -> Response:
    """With 503, the client is asked to try again."""
    return json_response({"detail": detail}, status, {"Retry-After": "1"} if status == 503 else None)


def json_response(content: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """In ASCII, which can also carry half of a surrogate pair back."""
    return Response(json.dumps(as_json(content)), status, headers, "application/json")
