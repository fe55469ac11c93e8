"""The shipped Prometheus rules, checked by promtool."""

import re
import shutil
import subprocess
from pathlib import Path

import needs
import numpy as np
import pytest
import tiny
from fastapi.testclient import TestClient

from benchmarks import drift
from clausewise.api.predict import predict
from clausewise.server.app import create_app
from clausewise.server.limits import Limits

MONITORING = Path(__file__).parent.parent.parent / "monitoring"
pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def promtool():
    needs.require(shutil.which("promtool"), "promtool")

    def run(*arguments, given=None):
        done = subprocess.run(["promtool", *arguments], cwd=MONITORING, input=given, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize(
    "command",
    ["check rules alerts.yml", "check config prometheus.yml", "test rules drift.test.yml classes.test.yml"],
)
def test_the_shipped_files_pass(promtool, command):
    assert "SUCCESS" in promtool(*command.split())


def test_the_metrics_are_well_formed_and_the_rules_read_no_others(promtool, trained):
    with TestClient(create_app(trained("sanet").predictor_, Limits(), name="model")) as client:
        metrics = client.get("/metrics").text
    promtool("check", "metrics", given=metrics)
    assert {*re.findall(r"clausewise_\w+", drift.RULES.read_text())} <= {*re.findall(r"\w+", metrics)}


def test_the_servers_own_series_raise_an_alert_only_after_new_texts_begin(trained):
    model = trained("sanet").predictor_
    usual, new = predict(model, tiny.reviews(200, 11)[0]), predict(model, ["zzz qqq xxx"])
    minutes, since = drift.traffic(usual, new, 100, 1000, 1000, np.random.default_rng(0))
    unchanged = drift.traffic(usual, new, 100, 2000, 0, np.random.default_rng(0))[0]
    changed, quiet = drift.alert_starts([drift.scraped(model, own, restart=4) for own in (minutes, unchanged)])
    assert (0 < since[changed[0]] < 1000, quiet) == (True, [])
