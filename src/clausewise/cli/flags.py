"""How the command line spells the arguments that the library's messages name."""

import shlex
from typing import Any

_OTHER_NAMES = {"features": "feature", "random_state": "seed", "validation": "valid"}


def as_flag(name: str, value: Any) -> str:
    """A Python argument as its flag.

    >>> as_flag("class_weight", "none"), as_flag("header", False), as_flag("separator", ";"), as_flag("validation", ...)
    ('--class-weight none', '--no-header', "--separator ';'", '--valid')
    """
    flag = _OTHER_NAMES.get(name, name).replace("_", "-")
    if value is ... or value is True:
        return f"--{flag}"
    if value is False:
        return f"--no-{flag}"
    return f"--{flag} {shlex.quote(str(value))}"
