"""The address of an OpenAI-compatible server, and the one key that may be sent there.

No message repeats an address that was refused, since it may hold a password.
"""

import ipaddress
import os
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name

KEY = "CLAUSEWISE_TEACHER_KEY"
_OPENAI = "https://api.openai.com/v1"
_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Address:
    """`variable` is the one that held the `key`. Both are empty where there is none."""

    url: str
    variable: str
    key: str = field(repr=False)

    @classmethod
    def of(cls, given: str) -> Self:
        """OPENAI_API_KEY is meant for one server: OpenAI's, or the one in OPENAI_BASE_URL. It goes to no other."""
        name, given = argument_name("teacher"), given.strip()
        if (origin := _origin(given)) is None:
            raise InputError(f"{name} is not an address such as http://127.0.0.1:8080/v1 or {_OPENAI}.")
        if any(sign in given for sign in "@?#"):
            raise InputError(
                f"The address in {name} must hold no user name, password or query. Put a key in the environment "
                f"variable {KEY}."
            )
        is_its_own = origin == _origin(os.environ.get("OPENAI_BASE_URL") or _OPENAI)
        keys = {each: os.environ.get(each, "").strip() for each in (KEY, *(["OPENAI_API_KEY"] if is_its_own else []))}
        variable, key = next((pair for pair in keys.items() if pair[1]), ("", ""))
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{variable} holds a character that no key has, such as a line break. Copy it again.")
        return cls(given.rstrip("/").removesuffix("/chat/completions"), variable, key)

    @property
    def is_encrypted(self) -> bool:
        return urlsplit(self.url).scheme == "https"

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        with suppress(ValueError):
            return ipaddress.ip_address(host).is_loopback
        return host == "localhost"

    def without_key(self, said: str) -> str:
        """A server may repeat the key in whatever it says."""
        return said.replace(self.key, "[key]") if self.key else said


def is_an_address(given: object) -> bool:
    """As opposed to a model's folder or hub name."""
    return isinstance(given, str) and "://" in given


def _origin(url: str) -> tuple[str, str, int] | None:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in _PORTS and (parts.hostname or "").encode("idna") and url.isprintable() and " " not in url:
            return parts.scheme, str(parts.hostname), parts.port or _PORTS[parts.scheme]
    return None
