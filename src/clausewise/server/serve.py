"""`serve`: the prediction server, from its socket to its stop."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from clausewise.core import extras
from clausewise.core.progress import Reporter
from clausewise.model.predictor import Predictor
from clausewise.server.limits import Limits
from clausewise.server.request_log import RequestLog
from clausewise.server.watch import Watch
from clausewise.web.running import TOKEN_VARIABLE, choose_token, is_local, listen, new_token, run_app

GRACE_SECONDS = 20
"""How long open requests may go on after a signal. Supervisors commonly kill a process after 30."""


def serve(
    load: Callable[[], Predictor],
    host: str,
    port: int,
    limits: Limits,
    reporter: Reporter,
    *,
    name: str,
    token: str | None = None,
    allow_host: str | Sequence[str] = (),
    watch: Watch | None = None,
    log_requests: str | Path | None = None,
    ready: Callable[[str], object] | None = None,
) -> None:
    """Answer requests until SIGINT or SIGTERM. `ready` is called with the URL, and may send requests to it.

    `load` gives the model. It is called once the port is ours, so that a taken port is found without a wait.
    """
    with listen(host, port) as listener, ExitStack() as stack:
        log = None if log_requests is None else stack.enter_context(RequestLog(log_requests, reporter))
        model = load()
        extras.require("serve", "Serving", "prometheus_client")
        from clausewise.server.app import create_app

        token, address = choose_token(token), listener.getsockname()[0]
        if not (token or is_local(address)):
            token = new_token()
            reporter.warn(
                f"Other machines can reach {address}, so requests need the header `Authorization: Bearer {token}`. "
                f"Each start makes a new token, unless you set {TOKEN_VARIABLE}."
            )
        hosts = [host, *([allow_host] if isinstance(allow_host, str) else allow_host)]
        app = create_app(model, limits, name=name, token=token, hosts=hosts if is_local(address) else None, log=log)
        del model  # So that a swap frees it.
        if watch:
            stack.enter_context(watch.running(app.state.serving))

        def announce(url: str) -> None:
            reporter.status(f"Serving {name} at {url}/ (Ctrl-C stops it).")
            if ready:
                ready(url)

        run_app(app, listener, announce, GRACE_SECONDS)
