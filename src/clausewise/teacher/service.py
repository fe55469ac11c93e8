"""A language model behind an OpenAI-compatible address, asked through the `openai` client.

Each request holds one text, so a text that gives orders can change no answer but its own. The client does the retries:
it repeats a request after a timeout, a lost connection or the status 408, 409, 429 or 5xx, and obeys `Retry-After`.
"""

import json
from collections.abc import Iterator, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path, PurePosixPath, PureWindowsPath
from threading import Event
from typing import Any

import openai
from msgspec import structs

from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name
from clausewise.core.wording import excerpt
from clausewise.teacher.address import KEY, Address
from clausewise.teacher.answers import Answer, Fault
from clausewise.teacher.base import Teacher
from clausewise.teacher.forms import Form, Schema
from clausewise.teacher.numbers import Requests

_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}
_FAULTS = {400: Fault.REJECTED, 413: Fault.REJECTED, 422: Fault.REJECTED, 500: Fault.FAILED}
"""The statuses that one text can cause, such as by its length. Any other would meet every text."""
_LONGEST_MESSAGE = 300


class Service(Teacher):
    """Nothing is sent before the first question."""

    kind = "address"
    most_characters = Requests.characters
    advice = "Check the model's name, and that the server supports answers by a JSON schema."

    def __init__(self, address: Address, model: str) -> None:
        self._address, self._model = address, model
        self._options: dict[str, Any] = {"temperature": 0, "max_completion_tokens": Requests.tokens}
        self._has_replied = False

    @property
    def name(self) -> str:
        """A local server may call its model by the file's path."""
        path = PureWindowsPath(self._model)
        return path.name if path.is_absolute() or PurePosixPath(self._model).is_absolute() else self._model

    @property
    def place(self) -> str:
        key = f", with the key in {self._address.variable}" if self._address.key else ""
        return f"{self._model} at {self._address.url}{key}"

    def identity(self, checkpoint: Path | None) -> str:
        return f"{self._address.url} {self._model}"

    def answers(self, texts: Sequence[str], form: Form, stop: Event) -> Iterator[tuple[int, Answer]]:
        """After an error nothing more is sent, but the answers that are under way are given, since they are paid."""
        schemas, errors = [*map(form.schema, texts)], list[InputError]()

        def ask(place: int) -> tuple[int, Answer] | None:
            try:
                return None if stop.is_set() else (place, self._ask(client, texts[place], schemas[place], form))
            except InputError as error:
                errors.append(error)
                stop.set()
                return None

        # A wrong address, key or name should cost one text. The pool's threads do not hold up an interrupted program.
        alone = 0 if self._has_replied else 1
        with self._client() as client, ThreadPool(Requests.at_once) as pool:
            yield from filter(None, map(ask, range(len(texts))[:alone]))
            yield from filter(None, pool.imap_unordered(ask, range(alone, len(texts))))
        if errors:
            raise errors[0]

    def _client(self) -> openai.OpenAI:
        """It follows no redirect, and takes a proxy only for https, where the proxy cannot read the texts."""
        connection = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=self._address.is_encrypted,
            event_hooks={"request": [self._set_headers]},
        )
        return openai.OpenAI(
            base_url=self._address.url,
            api_key="unused",
            http_client=connection,
            max_retries=Requests.retries,
            timeout=openai.Timeout(Requests.seconds, connect=Requests.seconds_to_connect),
        )

    def _set_headers(self, request: Any) -> None:
        """The client adds what it finds in OpenAI's environment variables, and facts about this machine."""
        for name in {*request.headers} - _HEADERS:
            del request.headers[name]
        if self._address.key:
            request.headers["Authorization"] = f"Bearer {self._address.key}"

    def _ask(self, client: openai.OpenAI, text: str, schema: Schema, form: Form) -> Answer:
        options = self._options
        request = {
            "model": self._model,
            "messages": [{"role": "system", "content": form.instructions}, {"role": "user", "content": text}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": form.key, "strict": True, "schema": schema},
            },
        }
        try:
            body = client.post("/chat/completions", body=request | options, cast_to=str)
        except openai.APIStatusError as error:
            if (fault := _FAULTS.get(error.status_code)) is None:
                raise self._refusal(error) from None
            if unwanted := [name for name in options if fault is Fault.REJECTED and name in error.message]:
                # Reasoning models take no temperature, and older servers know no max_completion_tokens.
                self._options = {name: value for name, value in self._options.items() if name not in unwanted}
                return self._ask(client, text, schema, form)
            return Answer(fault=fault, detail=self._said(error))
        except openai.APITimeoutError:
            raise self._stopped(f"did not answer in time, {Requests.retries + 1} times over.") from None
        except openai.APIConnectionError as error:
            cause = self._address.without_key(str(error.__cause__ or error)).rstrip(".")
            raise self._stopped(f"cannot be reached: {cause}. Check the address, and that the server runs.") from None
        self._has_replied = True
        return self._read(body, text, form)

    def _read(self, body: str, text: str, form: Form) -> Answer:
        try:
            choice = json.loads(body)["choices"][0]
            message, ending = choice["message"], choice.get("finish_reason")
            if message.get("refusal") or ending == "content_filter":
                return Answer(fault=Fault.REFUSED)
            if ending == "length":
                return Answer(fault=Fault.CUT_OFF)
            # A server that does not enforce the schema often sets the JSON in a Markdown fence.
            answer = form.read(json.loads(message["content"].strip().strip("`").removeprefix("json")), text)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            answer = Answer(fault=Fault.MALFORMED)
        if answer.fault is not Fault.MALFORMED:
            return answer
        return structs.replace(answer, detail=self._shown(body))

    def _refusal(self, error: openai.APIStatusError) -> InputError:
        status, variable = error.status_code, self._address.variable
        if status in (401, 403):  # The body is never shown, since it may hold a part of the key.
            cure = f"Check the key in {variable}." if variable else f"Put its key in the environment variable {KEY}."
            return self._stopped(f"refused access (status {status}). {cure}")
        if 300 <= status < 400:
            return self._stopped(
                f"redirects (status {status}), and texts go only to the address that you gave. Give the final one."
            )
        cures = {
            404: f"Check {argument_name('teacher_model')}, and the address, which usually ends in /v1.",
            429: "A rate limit or your quota is reached. Try again later.",
        }
        return self._stopped(f"answered with status {status}: {self._said(error)}. {cures.get(status, '')}".strip())

    def _said(self, error: openai.APIStatusError) -> str:
        message = error.body.get("message") if isinstance(error.body, dict) else None
        return self._shown(str(message or error.body or ""))

    def _shown(self, said: str) -> str:
        return repr(excerpt(self._address.without_key(said), _LONGEST_MESSAGE))

    def _stopped(self, what: str) -> InputError:
        return InputError(f"The teacher at {self._address.url} {what}")
