"""Results to standard output or a file, and complaints to standard error."""

from __future__ import annotations

import os
import stat
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

import click

from svmsym.errors import InputError, SvmsymError, within_memory
from svmsym.files import replacing

if TYPE_CHECKING:
    from svmsym.api.report import Detail, Report


def shows_unicode(stream: TextIO | None) -> bool:
    return (getattr(stream, "encoding", None) or "").lower().replace("-", "").startswith("utf")


@dataclass(frozen=True)
class Output:
    """Where and how a command shows its report. Without a `path`, on standard output."""

    format: Any
    path: str | None = None
    ascii: bool = False
    detail: Detail = "normal"
    standalone: bool | None = None

    @property
    def goes_to_file(self) -> bool:
        with suppress(OSError, ValueError, AttributeError):
            return self.path is not None or stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
        return False

    def show(self, report: Report) -> None:
        is_plain = self.ascii or (self.path is None and not shows_unicode(sys.stdout))
        format: Any = "ascii" if self.format == "text" and is_plain else self.format
        emit(report.render(format, detail=self.detail, standalone=self.standalone), self.path)


def emit(text: str, output: str | None = None) -> None:
    """Whatever is not ASCII by now is a file format, and those are UTF-8 on any console."""
    if output is not None:
        with replacing(output) as stream:
            stream.write(text)
        return
    if sys.stdout is None:
        raise InputError("cannot write the output: standard output is closed")
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


def complain(message: str) -> None:
    if not shows_unicode(sys.stderr):
        from svmsym.render.dialects import to_ascii

        message = to_ascii(message)
    with suppress(OSError):
        click.echo(f"svmsym: {message}", err=True)


def fail(message: str = "") -> NoReturn:
    """End a command whose result is shown, but is not what was hoped for."""
    _stop(1, message)


@contextmanager
def failures_as_statuses() -> Iterator[None]:
    """Turns the errors that are no fault of the program into a message and an exit status."""
    try:
        with within_memory():
            yield
    except SvmsymError as error:
        _stop(error.exit_status, str(error))
    except KeyboardInterrupt:
        _stop(130, "interrupted")
    except BrokenPipeError:
        _stop(141)
    except OSError as error:
        _stop(2, f"{error.filename or 'cannot write the output'}: {error.strerror or error}")


def _stop(status: int, message: str = "") -> NoReturn:
    if message:
        complain(message)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Python would try once more as it exits, and report the failure.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    raise click.exceptions.Exit(status)


@contextmanager
def warnings_as_complaints() -> Iterator[None]:
    """The first few warnings, once each and without a place in the source."""
    with warnings.catch_warnings(record=True) as caught:
        yield
    for message in list(dict.fromkeys(str(warning.message) for warning in caught))[:3]:
        complain(message)


def require_place(target: str | None, *others: str | None) -> None:
    """Find out before a long run that its result has nowhere to go, or would replace `others`."""
    if target is None:
        return
    place = os.path.realpath(target)
    if os.path.isdir(place):
        raise InputError(f"cannot write {target}: it is a folder")
    if os.path.exists(target) and not os.path.isfile(target):
        return
    if not os.path.isdir(os.path.dirname(place)):
        raise InputError(f"cannot write {target}: there is no such folder")
    paths = [os.fspath(other) for other in others if other]
    paths += [path.rpartition(":")[0] for path in paths if ":" in path]  # FILE:NAME is an array.
    if place in map(os.path.realpath, paths):
        raise InputError(f"{target} is named twice, and would be overwritten")
