"""Finding an example's file, and reading it."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, ValidationError, convert

from svmsym.errors import InputError, SvmsymError, UnsupportedError
from svmsym.files import read_text
from svmsym.language.source import suggestion

BUILT_IN_FOLDER = Path(__file__).parents[3] / "worked_examples"


class Example(Struct, forbid_unknown_fields=True, frozen=True):
    """Each key of `shared` goes to every case whose kind takes it, unless the case has its own."""

    title: str
    source: str
    case: Annotated[list[dict[str, Any]], Meta(min_length=1, max_length=50)]
    about: str = ""
    shared: dict[str, Any] = {}


def built_in_examples() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUILT_IN_FOLDER.glob("*.toml"))}


def example_path(name: str | os.PathLike[str]) -> Path:
    """A built-in name, a start that only one of them has, or a path."""
    built_in = built_in_examples()
    if isinstance(name, str) and name in built_in:
        return built_in[name]
    if os.path.exists(name):
        return Path(name)
    begun = [known for known in built_in if known.startswith(str(name))]
    if len(begun) == 1:
        return built_in[begun[0]]
    hint = f"Choose from {', '.join(begun)}." if begun else suggestion(str(name), built_in)
    raise InputError(
        f"{name} is neither a file nor an example. {hint or '`svmsym examples` lists them.'}"
    )


def read_example(path: Path) -> Example:
    """Decimals stay text, so that they are exact and keep the digits that were printed."""
    text = read_text(path)
    with located(str(path)):
        return convert(tomllib.loads(text, parse_float=lambda t: t.replace("_", "")), Example)


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where in an example an error arose."""
    try:
        yield
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        raise InputError(f"{place}: {str(error).replace('$.', '')}") from None
    except RecursionError:
        raise InputError(f"{place}: the lists are nested too deeply") from None
    except SvmsymError as error:
        raise (InputError if isinstance(error, InputError) else UnsupportedError)(
            f"{place}: {error}"
        ) from None
