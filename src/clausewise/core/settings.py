"""The small objects that carry a method's settings, and their `name:key=value,...` spelling."""

import dataclasses
import numbers
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, ClassVar, Self

from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name

GIVEN = "(given)"
"""What a saved model records in place of a setting that was data or a function."""

_SPEC = re.compile(r"(?P<name>.+?):(?P<settings>\w+\s*=.*)", re.DOTALL)
_WORDS = {"none": None, "true": True, "false": False}


@dataclasses.dataclass
class Settings:
    """A flat dataclass that checks itself and takes part in scikit-learn's `clone` and grid search."""

    key: ClassVar[str]
    paths: ClassVar[tuple[str, ...]] = ()
    """Fields that may name a file or folder."""

    def __post_init__(self) -> None:
        self.validate()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **params: Any) -> Self:
        self.from_values(self.get_params() | params)
        vars(self).update(params)
        return self

    def validate(self) -> None:
        """Raise InputError for a value out of range."""

    def check_machine(self) -> None:
        """Refuse, before any long work, to run without a program, file or download that these settings need."""

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        known = [field.name for field in dataclasses.fields(cls)]
        for name in values:
            if name not in known:
                raise InputError(f"{cls.key} has no setting {name!r}. Its settings are: {', '.join(known)}.")
        # NumPy's numbers, as in a search grid, would later fail in JSON.
        return cls(
            **{
                name: value.item() if isinstance(value, numbers.Number) and hasattr(value, "item") else value
                for name, value in values.items()
            }
        )

    def describe(self) -> dict[str, Any]:
        """The settings as JSON for a saved model, which holds no paths, texts or code."""
        values = {}
        for name, value in self.get_params().items():
            if name in self.paths and isinstance(value, str | Path):
                value = portable_name(value)
            values[name] = plain(value)
        return {"kind": self.key, **values}

    def check_whole(self, name: str, least: int, *, optional: bool = False) -> None:
        check_whole(f"{self.key}'s {name}", getattr(self, name), least, optional=optional)

    def check_number(self, name: str, low: float, high: float, *, optional: bool = False, above: bool = False) -> None:
        value = getattr(self, name)
        if value is None and optional:
            return
        real = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not real or not low <= value <= high or (above and value == low):
            allowed = f"above {low} and at most {high}" if above else f"from {low} to {high}"
            raise InputError(f"{self.key}'s {name} must be a number {allowed}, not {value!r}.")

    def check_choice(self, name: str, allowed: Collection[Any]) -> None:
        check_choice(f"{self.key}'s {name}", getattr(self, name), allowed)


def check_whole(what: str, value: Any, least: int, *, optional: bool = False) -> None:
    """Refuse anything but a whole number of at least `least`."""
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{what} must be a whole number of at least {least}, not {value!r}.")


def check_share(what: str, value: Any) -> None:
    """Refuse anything but None or a number between 0 and 1."""
    if value is not None and not (isinstance(value, numbers.Real) and 0 < float(value) < 1):
        raise InputError(f"{argument_name(what)} must be a number between 0 and 1, such as 0.95, not {value!r}.")


def check_choice(what: str, value: Any, allowed: Collection[Any]) -> None:
    """Refuse anything but one of `allowed`."""
    if value not in list(allowed):
        raise InputError(f"{what} must be one of {', '.join(map(str, allowed))}, not {value!r}.")


def parse_spec(spec: str) -> tuple[str, dict[str, Any]]:
    """Split `atmix:mixnum=3,shortlist=none` into the name and its settings."""
    match = _SPEC.fullmatch(spec.strip())
    if not match:
        return spec.strip(), {}
    values = {}
    for item in re.split(r",(?=\s*\w+\s*=)", match["settings"]):
        name, _, value = item.partition("=")
        values[name.strip()] = _parse_value(value.strip())
    return match["name"], values


def split_specs(specs: Iterable[str]) -> list[str]:
    """Let one option list several names: in `mixup,atmix:mixnum=3,synnum=2,tmix` a comma before `key=` binds."""
    return [name for spec in specs for name in re.split(r",(?!\s*\w+\s*=)\s*", spec) if name]


def _parse_value(value: str) -> Any:
    for number in (int, float):
        try:
            return number(value)
        except ValueError:
            continue
    return _WORDS.get(value.lower(), value)


def portable_name(name: str | Path) -> str:
    """A hub name as it is; of a path on this machine, `./` and the last part, which is never taken for a hub name."""
    path = Path(name)
    local = path.is_absolute() or str(name).startswith((".", "~")) or path.exists()
    return f"./{PureWindowsPath(name).name or path.resolve().name}" if local else str(name)


def plain(value: Any) -> Any:
    """A setting as a JSON value. Data and functions are recorded only as having been given."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return GIVEN
