"""How a message names an option: as a Python keyword, unless a front end has its own words."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

Wording = Callable[[str, object], str]
"""From an option's Python name, and a value for it or None, to the words that a user would type."""


def as_keyword(name: str, value: object) -> str:
    if (name, value) == ("format", "json"):
        return "to_json()"
    return f"`{name}`" if value is None else f"{name}={_literal(value)}"


def _literal(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f'"{name}": {_literal(own)}' for name, own in value.items()) + "}"
    return "…" if value is ... else f'"{value}"' if isinstance(value, str) else str(value)


_wording: ContextVar[Wording] = ContextVar("wording", default=as_keyword)


def option(name: str, value: object = None) -> str:
    """The option as the reader of a message would type it. `...` stands for any value."""
    return _wording.get()(name, value)


@contextmanager
def options_worded(wording: Wording) -> Iterator[None]:
    token = _wording.set(wording)
    try:
        yield
    finally:
        _wording.reset(token)
