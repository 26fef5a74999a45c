"""Whether a job runs in NumPy or in compiled code. Asking does not import Numba.

Compiling takes many seconds, once on a machine, and leaves a mark on disk. Until then a small job
runs in NumPy, and a large one compiles. A process that goes on fitting has a child compile for it.
If that comes to nothing, it compiles by itself once NumPy has cost as much as compiling would.
"""

import hashlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

from numeric.blas import one_thread

SETTING = "SVMSYM_COMPILE"
"""The variable that may be "always", for no work in NumPy, or "foreground", for no child."""

MOST_POINTS = 5000
"""A small fit has at most this many points."""

WORTH_LOADING, WORTH_COMPILING = 1e7, 3e8
"""The `Gram.work` from which on a job repays loading its code, and compiling it."""

LOAD_SECONDS, CHILD_SECONDS, COMPILE_SECONDS = 0.5, 2.0, 30.0
"""After this long in NumPy a process loads code that is on disk, starts a child, and compiles."""

LOCK_SECONDS = 300
"""An older lock is that of a child that has died."""

_SOLVERS = Path(__file__).with_name("smo")


@dataclass
class _Process:
    """`seconds` and `fits` are those in NumPy."""

    seconds: float = 0.0
    fits: int = 0
    is_compiled: bool = False
    has_products: bool = False
    has_child: bool = False
    has_told: bool = False


_process = _Process()


@cache
def source_stamp(folder: Path = _SOLVERS) -> str:
    """Changes with any file in it that has compiled code."""
    texts = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(text for text in texts if b"@compiled" in text)).hexdigest()


@cache
def _marks() -> list[Path]:
    """Where the mark may be: as Numba's cache, in the first of these places that can be written."""
    installed = os.path.getmtime(getattr(find_spec("numba"), "origin", __file__))
    target = [os.environ.get(f"NUMBA_CPU_{part}") for part in ("NAME", "FEATURES")]
    key = source_stamp(), _SOLVERS.resolve(), sys.version, installed, target
    name = f"svmsym-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.compiled"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, name).absolute()]
    user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [_SOLVERS / "__pycache__" / name, Path(user, "numba", name)]


def is_on_disk() -> bool:
    return any(map(os.path.exists, _marks()))


def mark_compiled() -> None:
    """All the solvers' code is now in this process, and on disk if there is room."""
    _process.is_compiled = True
    for mark in _marks():
        with suppress(OSError):
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()
            mark.with_suffix(".lock").unlink(missing_ok=True)
            return


def compiles_fit(points: int, work: float, counts: bool = True) -> bool:
    """Whether a fit takes compiled code. One that `counts` is not a further part of the last."""
    if _process.is_compiled:
        return True
    is_large = points > MOST_POINTS or work >= WORTH_COMPILING
    if is_large or _is_due() or is_on_disk():
        _process.is_compiled = True
        return True
    _process.fits += counts
    if _process.fits > 1 or _process.seconds > CHILD_SECONDS:
        _start_child()
    return False


def compiles_product(work: float) -> bool:
    """Whether a product with kernel values takes compiled code. After one has, all do."""
    expect_products(work)
    return _process.is_compiled or _process.has_products


def expect_products(work: float) -> None:
    """Turn to compiled code if the products that are to come repay it, however small each is."""
    if not (_process.is_compiled or _process.has_products):
        repays = work >= WORTH_LOADING or _process.seconds > LOAD_SECONDS
        _process.has_products = work >= WORTH_COMPILING or (repays and (_is_due() or is_on_disk()))


def _is_due() -> bool:
    return _process.seconds > COMPILE_SECONDS or os.environ.get(SETTING) == "always"


@contextmanager
def in_numpy(rows: int) -> Iterator[None]:
    """Around work, on matrices of this many rows, that compiled code would do sooner."""
    began = time.thread_time()
    with one_thread(rows):
        yield
    _process.seconds += time.thread_time() - began


def tell_of_compiling() -> None:
    """Once in a process. A log or a notebook is told too, unless compiling was asked for."""
    if not _process.has_told and (_has_terminal() or os.environ.get(SETTING) != "always"):
        print("svmsym: compiling the solver, once on this machine…", file=sys.stderr, flush=True)
    _process.has_told = True


def _has_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _start_child() -> None:
    """It shares no file with this process, and outlives it. A frozen program cannot start one."""
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    if _process.has_child or os.environ.get(SETTING) == "foreground" or not is_python:
        return
    _process.has_child = True
    if not _lock():
        return
    # The child starts in another folder, where it finds this package and none of the user's.
    folder = {"NUMBA_CACHE_DIR": str(_marks()[0].parent)} if os.getenv("NUMBA_CACHE_DIR") else {}
    with suppress(OSError):
        child = subprocess.Popen(
            [sys.executable, "-m", "numeric.smo.warming"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=_SOLVERS.parents[1],
            env=os.environ | folder,
            process_group=0,
            creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0),
        )
        if sys.platform != "win32":
            os.setpriority(os.PRIO_PROCESS, child.pid, 19)
        Thread(target=child.wait, daemon=True).start()
        if _has_terminal():
            print("svmsym: compiling a faster solver in the background", file=sys.stderr)


def _lock() -> bool:
    """Whether this process is the one to start a child, and the child has somewhere to write."""
    for mark in _marks():
        lock = mark.with_suffix(".lock")
        with suppress(OSError):
            if time.time() - lock.stat().st_mtime > LOCK_SECONDS:
                lock.unlink()
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            lock.touch(exist_ok=False)
        except FileExistsError:
            return False
        except OSError:
            continue
        return True
    return False
