"""The HTTP routes."""

from collections.abc import Collection, Sequence
from typing import Any
from urllib.parse import parse_qsl

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from prometheus_client.exposition import choose_encoder
from starlette.routing import Route

from clausewise import __version__
from clausewise.api.explain import UNITS
from clausewise.api.records import ids_in, record_texts, text_columns
from clausewise.core.errors import InputError
from clausewise.core.values import RowText
from clausewise.model.predictor import Predictor
from clausewise.report.pages import render
from clausewise.server import schemas
from clausewise.server.limits import Limits
from clausewise.server.monitor import Metrics, Monitor
from clausewise.server.request_log import RequestLog
from clausewise.server.serving import Served, Serving
from clausewise.server.work import Explain, Predict
from clausewise.web.app import NOT_UTF8, json_response, protect, status_of, word_refusals
from clausewise.web.guard import is_token

_EXAMPLE = '{"texts": ["a"]}'
_ROWS = {"texts", "records"}
_LABELS = "labels"
_VIEWS = {**{unit: f"evidence by {unit}" for unit in UNITS}, _LABELS: "a label for each clause"}
"""What the page can show, by the value of its field `unit`."""
_REFUSALS: dict[int | str, dict[str, type]] = {
    status: {"model": schemas.Refusal} for status in (400, 401, 408, 413, 422, 503)
}


def create_app(
    model: Predictor,
    limits: Limits,
    *,
    name: str,
    token: str | None = None,
    hosts: Collection[str] | None = None,
    log: RequestLog | None = None,
) -> FastAPI:
    """With `hosts`, a request must be addressed to this machine or to one of them. `state.serving` swaps the model."""
    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(title="clausewise", version=__version__, docs_url=None, redoc_url=None)
    app.state.serving = serving = Serving(model, limits)
    measured = Metrics(lambda: serving.current.scheduler.waiting, lambda: log.lost if log else 0)
    measured.registry.register(serving)

    @app.post("/predict", response_model=schemas.Predictions, responses=_REFUSALS)
    async def predict(body: schemas.PredictRequest, request: Request) -> Response:
        """The label of each text and, with `per_clause`, of each of its clauses."""
        served = serving.current
        work, texts = Predict(**body.model_dump(exclude=_ROWS)), _texts(served.model, body)
        rows = await served.scheduler.answer(work, texts, request.scope["usage"])
        served.drift.count(rows)
        if log:
            log.add(served.model, served.drift.fingerprint, rows, body.records)
        return _results(body, [{"text": text, **row.to_json()} for text, row in zip(texts, rows, strict=True)])

    @app.post("/explain", response_model=schemas.Explanations, responses=_REFUSALS)
    async def explain(body: schemas.ExplainRequest, request: Request) -> Response:
        """The label of each text, and the score of each of its clauses or words."""
        served, work = serving.current, Explain(**body.model_dump(exclude=_ROWS))
        found = await served.scheduler.answer(work, _texts(served.model, body), request.scope["usage"])
        return _results(body, [explanation.to_dict() for explanation in found])

    @app.get("/info", response_model=schemas.Info)
    async def info() -> Response:
        """Which model answers, the columns that it reads, and the limits on a request."""
        own = {"name": name, **_info(serving.current)}
        return json_response({**own, "version": __version__, "limits": {k: int(n) for k, n in vars(limits).items()}})

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics(request: Request) -> Response:
        """Counts and times of requests, and counts of the model's answers, for Prometheus."""
        encode, kind = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(measured.registry), media_type=kind)

    @app.api_route("/", methods=["GET", "POST"], include_in_schema=False)
    async def page(request: Request) -> Response:
        return await _page(request, serving.current, token, limits.max_bytes)

    word_refusals(app, _invalid, f"Send JSON such as {_EXAMPLE}.")
    # The page's form carries the token in a field, which the page checks itself.
    protect(app, token=token, hosts=hosts, most_bytes=limits.max_bytes, open_paths=["/"])
    app.add_middleware(Monitor, metrics=measured, routes={each.path for each in app.routes if isinstance(each, Route)})
    return app


def _info(served: Served) -> dict[str, Any]:
    model, about = served.model, served.about
    own: dict[str, Any] = {"model": served.drift.fingerprint, "labels": about.labels, "task": about.task}
    own |= {"backbone": about.backbone, "sentiment": about.sentiment}
    own |= {"text_columns": text_columns(model), "features": [*about.features], "feature_kinds": about.features}
    own |= {"scale": about.scale} if about.scale else {}
    own |= {"questions": about.questions, "label_columns": model.task.columns} if about.questions else {}
    return own


def _texts(model: Predictor, body: schemas.Rows) -> list[str]:
    if body.records is not None and body.texts is None:
        return record_texts(model, body.records)
    if body.texts is not None and body.records is None:
        return body.texts
    raise InputError(f"A request needs either texts or records. Send application/json such as {_EXAMPLE}.")


def _results(body: schemas.Rows, results: list[dict[str, Any]]) -> Response:
    """Each result follows its record's ids. A record has several results if several classes are explained."""
    if body.records:
        ids = [ids_in(record) for record in body.records for _ in range(len(results) // len(body.records))]
        results = [own | result for own, result in zip(ids, results, strict=True)]
    return json_response({"results": results})


async def _page(request: Request, served: Served, token: str | None, most_bytes: int) -> Response:
    scheduler, features = served.scheduler, served.about.features
    form, results, problem, status = {}, [], None, 200
    try:
        form = dict(parse_qsl((await request.body()).decode(), errors="strict"))
    except UnicodeDecodeError:
        problem, status = NOT_UTF8, 400
    text, unit = form.get("text", "").replace("\r\n", "\n"), form.get("unit", "clause")
    cells = {name: form.get(f"cell-{place}", "") for place, name in enumerate(features)}
    if form and not is_token(form.get("token", ""), token):
        problem, status = "That is not the server's token.", 401
    elif form:
        try:
            work = Predict(per_clause=True) if unit == _LABELS else Explain(unit=unit)
            results = await scheduler.answer(work, [RowText(text, cells, "The form")], request.scope["usage"])
        except InputError as error:
            problem, status = str(error), status_of(error)
    typed = {"text": text, "cells": cells, "unit": unit, "token": None if token is None else form.get("token", "")}
    answer = {"labels": unit == _LABELS, "results": results, "problem": problem}
    page = render("serve.html", **typed, **answer, views=_VIEWS, kinds=features, most_bytes=most_bytes)
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})


def _invalid(path: Sequence[str], fault: str) -> str:
    return f"{'.'.join(path)}: {fault}. Send application/json such as {_EXAMPLE}."
