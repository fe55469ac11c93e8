"""The estimator's methods that put a model to use elsewhere."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from clausewise.api import models
from clausewise.api.export import export
from clausewise.classifier.base import ModelHolder
from clausewise.core.notebook import shown
from clausewise.model.predictor import Predictor
from clausewise.report.progress import make_reporter
from clausewise.server.limits import Limits


class Deploying(ModelHolder):
    """Saving, exporting and serving."""

    def save(self, path: str | Path) -> None:
        """Write the model's folder.

        Parameters
        ----------
        path : str or Path
            An earlier model there is replaced; any other folder is refused.

        Examples
        --------
        >>> model.save("model")
        """
        models.save(self._recorded(), path)

    def export(
        self, path: str | Path, format: str = "onnx", *, texts: Any = None, labels: Any = None, force: bool = False
    ) -> dict[str, Any]:
        """Write the model for another engine, and keep it only if it answers alike.

        Parameters
        ----------
        path : str or Path
            The folder to write.
        format : {"onnx", "onnx-int8", "sentence-transformers"}, default="onnx"
        texts, labels : array-like, optional
            The rows to check it on. "onnx-int8" needs `texts`; the other formats can use bundled ones.
        force : bool, default=False
            Keep an int8 export without `texts`, or one that loses more than one point of accuracy on them.

        Returns
        -------
        dict
            The result of the check.

        Examples
        --------
        >>> model.export("exported")["agreement"]
        1.0
        """
        model, labels = self._recorded(), self._named(labels)
        texts = None if texts is None else self._texts(texts)
        return shown(export(model, path, format, texts=texts, labels=labels, force=force, verbose=self.verbose))

    def serve(
        self,
        host: str = "127.0.0.1",
        port: int = 8000,
        *,
        name: str = "model",
        token: str | None = None,
        allow_host: str | Sequence[str] = (),
        max_bytes: int = Limits.max_bytes,
        max_texts: int = Limits.max_texts,
        max_queue: int = Limits.max_queue,
        max_tokens: int = Limits.max_tokens,
        watch: str | Path | None = None,
        log_requests: str | Path | None = None,
        ready: Callable[[str], object] | None = None,
    ) -> None:
        """Answer over HTTP, as the `serve` command does, and return after Ctrl-C or SIGTERM.

        Each request is logged to the logger "clausewise.server", at the level INFO.

        Parameters
        ----------
        host : str, default="127.0.0.1"
            Where to listen. The default is this machine only.
        port : int, default=8000
            0 picks a free one.
        name : str, default="model"
            What `GET /info` calls the model.
        token : str, optional
            The bearer token to require. By default, that of the environment variable CLAUSEWISE_TOKEN. Failing
            that, a server that other machines can reach makes one, and gives it in a warning.
        allow_host : str or list of str, optional
            Further names to accept in the `Host` header, such as a proxy's, when listening on this machine only.
        max_bytes : int, default=1000000
            The largest request body.
        max_texts : int, default=256
            The most texts in one request.
        max_queue : int, default=256
            The most requests of like cost that may wait.
        max_tokens : int, default=100000
            The most tokens that one request may make the model read.
        watch : str or Path, optional
            A saved model's folder. Whenever it changes, the server swaps in the model that it then holds, without
            dropping a request. This classifier stays as it is.
        log_requests : str or Path, optional
            A ".jsonl" file to which each text of `POST /predict` is appended, with its prediction.
        ready : callable, optional
            Called with the server's URL, once it answers.

        Returns
        -------
        None

        Examples
        --------
        >>> import signal, httpx
        >>> def ask_and_stop(url):
        ...     answer = httpx.post(f"{url}/predict", json={"texts": ["lovely"]}, timeout=60, trust_env=False)
        ...     print(answer.json()["results"][0]["prediction"])
        ...     signal.raise_signal(signal.SIGINT)  # As Ctrl-C does.
        >>> model.serve(port=0, ready=ask_and_stop)
        good
        """
        from clausewise.server.serve import serve
        from clausewise.server.watch import Watch

        limits, reporter = Limits(max_bytes, max_texts, max_queue, max_tokens), make_reporter(self.verbose)
        serve(
            self._abstaining,
            host,
            port,
            limits,
            reporter,
            name=name,
            token=token,
            allow_host=allow_host,
            watch=None if watch is None else Watch(watch, self._opened_alike),
            log_requests=log_requests,
            ready=ready,
        )

    def _opened_alike(self, folder: Path) -> Predictor:
        """With this classifier's device and `fast`, and any precision or target that was set after it was trained."""
        other, saved = self.load(folder, device=self.device, fast=self.fast), self.predictor_
        if self.precision != saved.record.settings.get("precision", "auto"):
            other.set_params(precision=self.precision)
        if self.target_accuracy != saved.calibration.target_accuracy:
            other.set_params(target_accuracy=self.target_accuracy)
        return self._opened(other)
