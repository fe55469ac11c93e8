"""The optional dependencies."""

from importlib.util import find_spec

from clausewise.core.errors import InputError


def require(extra: str, purpose: str, *modules: str) -> None:
    """Refuse, with the command that helps, if a module of an extra is missing."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(f"{purpose} needs {', '.join(missing)}. In clausewise's folder, run: pip install '.[{extra}]'")
