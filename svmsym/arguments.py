"""The boundary of the Python interface, where each argument is held to its annotation."""

import inspect
import os
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from fractions import Fraction
from functools import cache, wraps
from numbers import Number
from pathlib import Path
from types import NoneType, SimpleNamespace, UnionType
from typing import (
    Any,
    Literal,
    ParamSpec,
    TypeVar,
    Union,
    Unpack,
    get_args,
    get_origin,
    get_type_hints,
)

from svmsym.errors import InputError
from svmsym.wording import option

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

LISTS = (Sequence, Iterable)
NAMES: dict[Any, str] = {
    NoneType: "None",
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    Fraction: "a number",
    str: "a string",
    Path: "a path",
    os.PathLike: "a path",
    Callable: "a function",
}


def checked(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Raise an `InputError` for a keyword that the function lacks, or a value of another type.

    The function gets what its annotations promise: an `int` for a NumPy integer, a `Path` for any
    path, and a tuple for any list of items. `**options` is annotated with `Unpack[a TypedDict]`.
    """

    @wraps(function)
    def call(*positional: Any, **keywords: Any) -> Returned:
        signature, kinds, open_name = _declared(function)
        for name in keywords if open_name is None else ():
            if name not in kinds:
                raise InputError(_unknown(name, function.__name__, kinds))
        try:
            signature.bind(*positional, **keywords)
        except TypeError as error:
            raise InputError(f"{function.__name__}: {error}") from None

        def held(name: str, value: Any) -> Any:
            try:
                return _converted(value, kinds.get(name, Any))
            except _MismatchError:
                wanted, is_table = _described(kinds[name]), hasattr(value, "to_numpy")
                shown = f"a {type(value).__name__}" if is_table else reprlib.repr(value)
                raise InputError(f"{option(name)} must be {wanted}, not {shown}") from None

        keywords = {name: held(name, value) for name, value in keywords.items()}
        return function(*map(held, signature.parameters, positional), **keywords)

    return call


@cache
def _declared(function: Callable[..., Any]) -> tuple[inspect.Signature, dict[str, Any], str | None]:
    """The signature, the type of each argument, and the name of any `**keywords` that take all."""
    signature = inspect.signature(function)
    # The type of the result may be imported for the type checker alone.
    own = {name: kind for name, kind in function.__annotations__.items() if name != "return"}
    kinds = get_type_hints(
        SimpleNamespace(__annotations__=own), inspect.unwrap(function).__globals__
    )
    rest = next((p.name for p in signature.parameters.values() if p.kind is p.VAR_KEYWORD), None)
    if rest and get_origin(keywords := kinds.pop(rest)) is Unpack:
        return signature, kinds | get_type_hints(*get_args(keywords)), None
    return signature, kinds, rest


def _unknown(name: str, function: str, known: Mapping[str, Any]) -> str:
    hint = f"It takes {', '.join(known)}."
    if close := get_close_matches(name, known, n=1):
        hint = f"Did you mean {close[0]}?"
    elif "given" in known:
        hint = f"Set a given with {option('given', {name: ...})}"
    return f"{name} is not an option of {function}. {hint}"


class _MismatchError(Exception):
    pass


def _converted(value: Any, kind: Any) -> Any:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if kind in (Any, object):
        return value
    if origin in (Union, UnionType):
        # Where a fraction will do, no number is rounded to a float.
        for part in sorted(parts, key=lambda part: part is not Fraction):
            with suppress(_MismatchError):
                return _converted(value, part)
    elif origin is Literal:
        if isinstance(value, str) and value in parts:
            return value
    elif kind in (bool, int, float, Fraction):
        return _number(value, kind)
    elif kind is Path and isinstance(value, os.PathLike):
        return Path(os.fsdecode(value))
    elif origin is Mapping and isinstance(value, Mapping):
        return {_converted(key, parts[0]): _converted(own, parts[1]) for key, own in value.items()}
    elif origin in LISTS:
        if not isinstance(value, str | bytes | Mapping):
            with suppress(TypeError):
                return tuple(_converted(item, parts[0]) for item in value)
    elif isinstance(value, origin):
        return value
    raise _MismatchError


def _number(value: Any, kind: type) -> Any:
    """Only `bool` takes True and False, and only `float` may round."""
    plain = value.item() if getattr(value, "ndim", None) == 0 else value
    if isinstance(plain, Number) and (kind is bool or not isinstance(plain, bool)):
        with suppress(ArithmeticError, TypeError, ValueError):
            number = value if kind is Fraction else kind(plain)
            if kind in (float, Fraction) or number == plain:
                return number
    raise _MismatchError


def _described(kind: Any) -> str:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType, Literal):
        *others, last = dict.fromkeys(map(repr if origin is Literal else _described, parts))
        return f"{', '.join(others)} or {last}" if others else last
    if origin is Mapping or origin in LISTS:
        whole = f"a mapping{' by name' * (parts[0] is str)}" if parts[1:] else "a list"
        return whole if parts[-1] is Any else f"{whole} (each value {_described(parts[-1])})"
    name = origin.__name__
    return NAMES.get(origin, f"{'an' if name[0] in 'AEIOU' else 'a'} {name}")
