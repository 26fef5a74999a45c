"""All the mathematics runs in other processes, which can be ended when they take too long."""

import asyncio
import gc
import multiprocessing
import signal
import sys
from collections.abc import Awaitable, Callable
from typing import Any

import numpy as np
from pebble import ProcessExpired, ProcessPool
from starlette.exceptions import HTTPException
from threadpoolctl import threadpool_limits

from svmsym.errors import SvmsymError
from svmsym.files import read_text
from svmsym.language.library import problem_path
from svmsym.playground.picture import FEW_POINTS, picture
from svmsym.playground.state import State
from svmsym.wording import as_keyword, options_worded

Job = Callable[[State], dict[str, Any]]
PROCESSES = 2
"""In each lane, so that one slow request leaves a process free."""
MOST_WAITING = 16
PATIENCE = 1.5
"""Seconds for which an abandoned job may go on: ending it costs about as much for a new process."""


class Lane:
    """Jobs wait only for others of their own lane."""

    def __init__(self, time_limit: float) -> None:
        # Forked workers share one import of the libraries. Only on Linux is that safe.
        multiprocessing.set_forkserver_preload([__name__])
        method = "forkserver" if sys.platform == "linux" else "spawn"
        context: Any = multiprocessing.get_context(method)
        self._pool: Any = ProcessPool(PROCESSES, initializer=_prepare, context=context)
        self._time_limit, self._waiting = time_limit, 0
        # A first job starts the processes. They inherit this, and so leave Ctrl+C to the server.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        self._pool.schedule(int)
        signal.signal(signal.SIGINT, handler)

    async def run(
        self, job: Job, state: State, is_abandoned: Callable[[], Awaitable[bool]]
    ) -> dict[str, Any]:
        if self._waiting >= MOST_WAITING:
            raise HTTPException(503, "Too many requests are waiting. Try again in a moment.")
        self._waiting += 1
        future = self._pool.schedule(_worded, [job, state], timeout=self._time_limit)
        result = asyncio.wrap_future(future)
        try:
            while (await asyncio.wait([result], timeout=PATIENCE))[1]:
                if await is_abandoned():
                    raise HTTPException(408, "The request was withdrawn.")
            reply: dict[str, Any] = result.result()
            return reply
        except SvmsymError as error:
            raise HTTPException(422, str(error)) from None
        except TimeoutError:
            text = f"This was stopped after {self._time_limit:g} s. Try fewer points or terms."
            raise HTTPException(504, text) from None
        except (ProcessExpired, MemoryError):
            raise HTTPException(500, "The process that worked on this has ended.") from None
        finally:
            self._waiting -= 1
            result.cancel()

    def close(self) -> None:
        self._pool.stop()
        self._pool.join()


def _worded(job: Job, state: State) -> dict[str, Any]:
    """The page takes no options, so a message that names one says that it is Python's."""
    with options_worded(lambda name, value: f"Python's {as_keyword(name, value)}"):
        return job(state)


def _prepare() -> None:
    """First pictures load the libraries, whose threads would only fight over small matrices."""
    primal = read_text(problem_path("soft-margin"))
    for count in (2, 2 * FEW_POINTS):  # for each of the two solvers
        picture(State(primal, [(k, k % 3, 1 if k % 2 else -1) for k in range(count)]))
    threadpool_limits(1)
    np.seterr(all="ignore")
    gc.freeze()  # A collection that went through all that is loaded would drop several frames.
