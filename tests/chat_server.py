"""An OpenAI-compatible server on loopback, which answers as a test tells it to and records what it was sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return self.body["messages"][-1]["content"]

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def properties(self):
        return self.body["response_format"]["json_schema"]["schema"]["properties"]


class Response(NamedTuple):
    status: int
    body: object
    headers: tuple = ()


def completion(content=None, finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    return Response(200, {"choices": [{"index": 0, "finish_reason": finish_reason, "message": message}]})


def error(status, message, **headers):
    """The client is told to try again at once, so that no test waits."""
    return Response(status, {"error": {"message": message}}, (("retry-after-ms", "1"), *headers.items()))


class ChatServer(ThreadingHTTPServer):
    """`reply` takes a `Request`, and gives a `Response` or the JSON object that the model is to say."""

    def __init__(self, reply):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.requests = reply, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def texts(self):
        return [request.text for request in self.requests]

    def handle_error(self, request, client_address):
        """A client that has timed out is gone."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, json.loads(self.rfile.read(int(headers["content-length"]))))
        self.server.requests.append(request)
        if not isinstance(response := self.server.reply(request), Response):
            response = completion(json.dumps(response))
        body = response.body.encode() if isinstance(response.body, str) else json.dumps(response.body).encode()
        self.send_response(response.status)
        for name, value in [("Content-Type", "application/json"), ("Content-Length", len(body)), *response.headers]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
