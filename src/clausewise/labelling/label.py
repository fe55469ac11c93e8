"""`label`: serving the labelling page."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from clausewise.report.progress import make_reporter


def label(
    data: Any,
    project: str | Path,
    *,
    classes: Any = None,
    multi_label: bool = False,
    sentiment: bool = False,
    model: str | Path | None = None,
    backbone: str | Path | None = None,
    host: str = "127.0.0.1",
    port: int = 8001,
    token: str | None = None,
    allow_host: str | Sequence[str] = (),
    device: str = "auto",
    ready: Callable[[str], object] | None = None,
    verbose: bool = True,
    reading: dict[str, Any] | None = None,
) -> None:
    """Serve the labelling page, as the `label` command does, and return after Ctrl-C or SIGTERM.

    Parameters
    ----------
    data : path, table or None
        Whatever `read` takes, with or without labels. With None, the project goes on with the rows that it has.
    project : path
        The project's folder, new or from an earlier call.
    classes : list, dict or Topics, optional
        As for `TextClassifier.fit`. They can also be named in the page.
    multi_label : bool, default=False
        Whether a text can have several classes. A file or a model with several says so itself.
    sentiment : bool, default=False
        Whether to label opinions: each clause's topic and sentiment. A model with sentiment says so itself.
    model : path or str, optional
        A model whose encoder, classes and knowledge to start from.
    backbone : path or str, optional
        A pretrained encoder, in place of the default for the texts' language.
    host, port, allow_host, ready
        As for `TextClassifier.serve`. `ready` gets the address without the token.
    token : str, optional
        What the page asks for. By default it is CLAUSEWISE_TOKEN or, failing that, a new one in the printed link.
        The project's file `open.html` leads to that link.
    device : str, default="auto"
    verbose : bool, default=True
        Whether to print the page's link, and what was guessed about the file.
    reading : dict, optional
        Keywords of `read`, such as `{"text": "body"}`. With `{"label": "none"}`, no labels are read.

    Returns
    -------
    None

    Examples
    --------
    >>> import signal, httpx
    >>> from clausewise import TextClassifier, label
    >>> TextClassifier("textcnn").fit(["late", "too late", "broken", "so broken"], [0, 0, 1, 1]).save("model")
    >>> def ask_and_stop(url):
    ...     print(httpx.get(f"{url}/health", timeout=60, trust_env=False).json())
    ...     signal.raise_signal(signal.SIGINT)  # As Ctrl-C does.
    >>> rows = [{"text": "It came late."}, {"text": "It broke."}]
    >>> label(rows, "project", model="model", port=0, ready=ask_and_stop, verbose=False)
    {'status': 'ok'}
    """
    from clausewise.labelling.app import serve
    from clausewise.labelling.session import ProjectOptions
    from clausewise.task.class_names import described

    options = ProjectOptions(
        data=data,
        reading=reading or {},
        classes=None if classes is None else described(classes),
        multi_label=multi_label,
        sentiment=sentiment,
        model=None if model is None else str(model),
        backbone=None if backbone is None else str(backbone),
        device=device,
    )
    hosts, folder = [allow_host] if isinstance(allow_host, str) else allow_host, Path(project).expanduser()
    serve(folder, options, make_reporter(verbose), host=host, port=port, token=token, allow_host=hosts, ready=ready)
