import gc
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import settings

import svmsym
from svmsym.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

WEATHER = """outlook,temperature,windy,plan
sunny,29,no,swim
sunny,27,yes,swim
sunny,31,no,swim
overcast,18,no,walk
overcast,21,yes,walk
sunny,17,no,walk
rain,12,yes,stay in
rain,19,no,stay in
rain,8,yes,stay in
"""
# The tests start the command hundreds of times, and each start would compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Whatever is on disk, fits take the compiled solver, and start no process to compile it.
os.environ["SVMSYM_COMPILE"] = "always"
# Each core has a worker of its own, which inherits this. More threads would only wait for a core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Algebra makes millions of small objects, and the default collector spends long in counting them.
gc.set_threshold(100_000)

FORMULATIONS = Path(__file__).parent / "formulations"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests of a folder share derivations, or a server, so they go to the same worker."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.nodeid.split("/")[1].partition(".")[0]))


def pytest_sessionfinish():
    gc.freeze()  # Or pytest's last collections spend seconds on all the remembered derivations.


class Formulation:
    """A primal with a dual derived by hand, data, and the optimum that CVXPY found."""

    def __init__(self, folder):
        self.name = folder.name
        self.problem, self.dual = folder / "problem.svm", folder / "dual.svm"
        self.data = folder / "data.json" if (folder / "data.json").exists() else None
        self.answer = json.loads((folder / "answer.json").read_text(encoding="utf-8"))


@pytest.fixture(params=sorted(FORMULATIONS.iterdir()), ids=lambda folder: folder.name)
def formulation(request):
    return Formulation(request.param)


@pytest.fixture
def derive_afresh():
    """For a test that patches a rule: it gets no remembered derivation, and leaves others none."""
    return lambda problem: svmsym.derive(replace(svmsym.load_problem(problem)))


@pytest.fixture
def svmsym_command():
    """Runs the command line in this process. A traceback fails the test."""

    def run(*arguments, **options):
        return CliRunner(**options).invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def data_for():
    """Makes seeded data for a problem's givens. The vectors called s are separable by sign."""

    def make(problem, seed=0, points=12):
        random = np.random.default_rng(seed)
        sizes = {problem.sets[0]: points} if problem.sets else {}
        signs = np.resize([1.0, -1.0], points)
        data = {}
        for symbol in (given.symbol for given in problem.givens if given.default is None):
            shape = [sizes.get(axis, 3) for axis in symbol.axes]
            values = random.normal(size=shape).round(2)
            if symbol.kind == "sign":
                values = signs
            elif symbol.kind == "indicator":
                values = np.eye(shape[1])[np.arange(shape[0]) % shape[1]]
            elif symbol.kind in ("positive", "nonnegative"):
                values = np.abs(values) + 0.25
            elif symbol.is_vector and shape[0] == points:
                values = values + signs[:, None] * (3 if symbol.name == "s" else 0.5)
            data[symbol.name] = values.round(2)
        return data

    return make


@pytest.fixture(scope="session")
def needs_program():
    """Gives the path of the first of these programs that is installed, or skips the test.

    With SVMSYM_REQUIRE_PROGRAMS set, as in CI, a missing program fails the test instead.
    """

    def find(*names):
        if found := next(filter(None, map(shutil.which, names)), None):
            return found
        give_up = pytest.fail if os.environ.get("SVMSYM_REQUIRE_PROGRAMS") else pytest.skip
        return give_up(f"{names[0]} is not installed")

    return find


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder but for weather.csv."""
    monkeypatch.chdir(tmp_path)
    Path("weather.csv").write_text(WEATHER)
    return tmp_path


@pytest.fixture
def command(here):
    return lambda line, **options: CliRunner().invoke(main, line, catch_exceptions=False, **options)


@pytest.fixture
def blobs():
    """Overlapping classes 0, 1, … of points with four features."""

    def make(count, classes=2, seed=0):
        labels = np.arange(count) % classes
        points = np.random.default_rng(seed).normal(size=(count, 4)) + 1.5 * np.eye(4)[labels]
        return points, labels

    return make
