"""The public form of an operation, which returns plain dicts and lists."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec

from clausewise.core.notebook import shown
from clausewise.core.result import Result

Arguments = ParamSpec("Arguments")


def returning_json(operation: Callable[Arguments, Result], name: str) -> Callable[Arguments, Any]:
    """A function of that `name`, with the operation's arguments and docstring."""

    @functools.wraps(operation)
    def public(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Any:
        return shown(operation(*arguments, **keywords))

    public.__name__ = public.__qualname__ = name
    vars(public)["__signature__"] = inspect.signature(operation).replace(return_annotation=inspect.Signature.empty)
    return public
