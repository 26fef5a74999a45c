"""A line on the terminal during a long solve."""

import sys
import time

PATIENCE, INTERVAL = 2.0, 0.25
"""Seconds before the line first shows unasked, and between its updates."""


class Monitor:
    """Called by the solver after each block. `verbose` shows the line at once, terminal or not."""

    def __init__(self, tol: float, verbose: bool) -> None:
        self.tol, self.verbose = tol, verbose
        self._started = time.monotonic()
        self._due = self._started + (0 if verbose else PATIENCE)
        self._width = 0

    def __call__(self, steps: int, violation: float) -> None:
        now = time.monotonic()
        if now < self._due:
            return
        self._due = now + INTERVAL
        line = f"{steps:,} steps, violation {violation:.1e} (tol {self.tol:g})"
        line = f"svmsym: {now - self._started:.0f} s, {line}"
        if sys.stderr is not None and sys.stderr.isatty():
            self._width = max(self._width, len(line))
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
        elif self.verbose:
            print(line, file=sys.stderr)

    def __enter__(self) -> "Monitor":
        return self

    def __exit__(self, *failure: object) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
