"""Who is served when. The model is held at chosen batches, so nothing here depends on speed."""

import asyncio
import signal
import threading
from dataclasses import replace

import httpx
import pytest
import tiny

from clausewise import InputError, TextClassifier
from clausewise.backbones.encoder import TorchEncoder
from clausewise.server.batcher import Batcher
from clausewise.server.turns import Turns

COSTLY = {"texts": tiny.reviews(40)[0], "unit": "word"}


class Held(TorchEncoder):
    """Notes the thread of each batch, and holds the one numbered `at` until `release` is set."""

    def __init__(self, backbone, at):
        super().__init__(backbone)
        self.at, self.threads, self.reached, self.release = at, [], threading.Event(), threading.Event()

    def pad(self, chunks):
        self.threads.append(threading.current_thread())
        if len(self.threads) == self.at:
            self.reached.set()
            assert self.release.wait(60)
        return super().pad(chunks)


@pytest.fixture
def held(trained):
    def make(at):
        model = trained("sanet").predictor_
        encoder = Held(model.encoder.backbone, at)
        return replace(model, encoder=encoder), encoder

    return make


async def until_metric(client, line):
    async with asyncio.timeout(60):
        while line not in (await client.get("/metrics")).text:
            await asyncio.sleep(0.01)


@pytest.mark.parametrize("method", ["shapley", "gradients"])
@pytest.mark.parametrize("route", ["/predict", "/explain"])
def test_cheap_work_goes_between_the_batches_of_costly_work(local, held, route, method):
    model, encoder = held(6)

    async def scenario():
        async with local(model) as client:
            costly = asyncio.create_task(client.post("/explain", json=COSTLY | {"method": method}))
            assert await asyncio.to_thread(encoder.reached.wait, 60)
            cheap = asyncio.create_task(client.post(route, json={"texts": ["the film was great, we took the bus."]}))
            await until_metric(client, "clausewise_requests_waiting 1.0")
            encoder.release.set()
            return [answer.status_code for answer in await asyncio.gather(costly, cheap)]

    assert asyncio.run(scenario()) == [200, 200]
    first, last = encoder.threads[0], encoder.threads[-1]
    assert last is first
    assert len(set(encoder.threads)) == 2


def test_a_chunk_too_long_for_a_turn_holds_up_nobody(local, held):
    model, encoder = held(1)

    async def scenario():
        async with local(model) as client, asyncio.timeout(60):
            long = asyncio.create_task(client.post("/predict", json={"texts": ["film " * 1100]}))
            assert await asyncio.to_thread(encoder.reached.wait, 60)
            short = await client.post("/predict", json={"texts": ["film"]})
            encoder.release.set()
            return short.status_code, (await long).status_code

    assert asyncio.run(scenario()) == (200, 200)


@pytest.mark.parametrize("method", ["shapley", "gradients"])
def test_work_stops_when_its_client_leaves(held, method):
    model, encoder = held(6)

    async def scenario(url):
        async with httpx.AsyncClient(base_url=url, timeout=60, trust_env=False) as client:
            costly = asyncio.create_task(client.post("/explain", json=COSTLY | {"method": method}))
            assert await asyncio.to_thread(encoder.reached.wait, 60)
            costly.cancel()
            await until_metric(client, 'route="/explain",status="499"} 1.0')
            encoder.release.set()
            # This one waits in the same queue, and is refused before it reads anything.
            after = await client.post("/explain", json=COSTLY | {"method": method, "label": "ugly"})
            assert "no class 'ugly'" in after.text
        signal.raise_signal(signal.SIGINT)

    TextClassifier()._adopt(model).serve(port=0, ready=lambda url: asyncio.run(scenario(url)))
    assert len(encoder.threads) == 6


def test_a_full_queue_gets_503_and_the_waiting_share_a_call(local, held):
    model, encoder = held(1)

    async def scenario():
        async with local(model, max_queue=2) as client:
            first = asyncio.create_task(client.post("/predict", json={"texts": ["film"]}))
            assert await asyncio.to_thread(encoder.reached.wait, 60)
            rest = [asyncio.create_task(client.post("/predict", json={"texts": [text]})) for text in tiny.GOOD[:3]]
            await asyncio.wait(rest, return_when=asyncio.FIRST_COMPLETED, timeout=60)
            encoder.release.set()
            return sorted(answer.status_code for answer in await asyncio.gather(first, *rest))

    assert asyncio.run(scenario()) == [200, 200, 200, 503]
    assert len(encoder.threads) == 2


def test_neither_a_bad_request_nor_a_cancelled_one_fails_its_batch_mates(trained):
    turns, calls = Turns(), []

    def work(_, texts):
        calls.append(texts)
        if "bad" in texts:
            raise InputError("bad")
        return [text.upper() for text in texts]

    async def scenario():
        batcher = Batcher(trained("sanet").predictor_, turns, 1, 256, 10)
        turns.take(1)
        jobs = [asyncio.create_task(batcher.submit(work, [text], 1)) for text in ("a", "bad", "gone", "b")]
        await asyncio.sleep(0)
        jobs.pop(2).cancel()
        await asyncio.sleep(0.01)
        turns.leave()
        return await asyncio.gather(*jobs, return_exceptions=True)

    first, bad, last = asyncio.run(scenario())
    assert (first, type(bad), last) == (["A"], InputError, ["B"])
    assert calls[0] == ["a", "bad", "b"]
