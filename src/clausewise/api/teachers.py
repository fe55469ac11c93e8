"""From what a user gives as `teacher` to a `Teacher`."""

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING, Any

from clausewise.core.errors import InputError
from clausewise.core.extras import require
from clausewise.core.messages import argument, argument_name
from clausewise.core.progress import Reporter
from clausewise.model.record import PrivateNote
from clausewise.teacher.address import Address, is_an_address

if TYPE_CHECKING:
    from clausewise.model.predictor import Predictor
    from clausewise.teacher.base import Teacher


def open_teacher(
    given: Any, model_name: str | None, reporter: Reporter, open_model: "Callable[[Any], Predictor]"
) -> "Teacher | None":
    """`given` is an address with its `model_name`, a function, or what `open_model` takes. Nothing is sent yet."""
    if is_an_address(given):
        return _service(Address.of(given), model_name, reporter)
    if model_name is not None:
        raise InputError(
            f"{argument_name('teacher_model')} names a model at an address. Give that address in "
            f"{argument_name('teacher')}, such as http://127.0.0.1:8080/v1."
        )
    if given is None:
        return None
    from clausewise.teacher.base import Function, SavedModel

    if callable(given):
        return Function(given)
    if not (isinstance(given, str | PathLike) or hasattr(given, "predict_rows")):
        raise InputError(
            f"{argument_name('teacher')} takes a TextClassifier, a model's folder, a function or an address, not a "
            f"{type(given).__name__}. For another library's model, give its predict method."
        )
    return SavedModel(open_model(given))


def _service(address: Address, model_name: str | None, reporter: Reporter) -> "Teacher":
    if not (isinstance(model_name, str) and model_name.strip()):
        raise InputError(f"A teacher at an address needs the name of its model. Give {argument('teacher_model')}.")
    require("teacher", "A teacher at an address", "openai")
    from clausewise.teacher.service import Service

    if not (address.is_encrypted or address.is_local):
        what = "the texts and the key" if address.key else "the texts"
        reporter.warn(PrivateNote(f"{address.url} is not https, so {what} cross the network unencrypted."))
    return Service(address, model_name.strip())
