"""Problems with known answers, posed by hand in the solvers' forms, and the KKT conditions."""

import json
from pathlib import Path

import numpy as np
import pytest

from numeric import optimality
from numeric.arithmetic import is_finite, rationals
from numeric.exact.precise import dense_form, kernel_matrix
from numeric.forms import DenseQP, KernelQP, Polyhedron
from numeric.gram import Gram
from numeric.kernel import Kernel

INF = np.inf
LINEAR = Kernel()
CASES = [
    json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text().splitlines()
]


def cases(keep=lambda case: True):
    chosen = [case for case in CASES if keep(case)]
    return pytest.mark.parametrize("case", chosen, ids=[case["name"] for case in chosen])


def rbf(gamma):
    return Kernel("distance", -gamma, outer="exp")


def classifier(x, y, C=INF, kernel=LINEAR, bias=True, **more):
    y, count = np.asarray(y, float), len(y)
    gram = Gram(x if hasattr(x, "toarray") else np.asarray(x, float), kernel)
    lower, upper = np.where(y > 0, 0.0, -C), np.where(y > 0, C, 0.0)
    groups = np.full(count, 0 if bias else -1)
    return KernelQP(gram, y, lower, upper, np.arange(count), groups, np.zeros(int(bias)), **more)


def regression(x, y, C, epsilon, kernel=LINEAR):
    y, count = np.asarray(y, float), len(y)
    return KernelQP(
        Gram(np.asarray(x, float), kernel),
        np.concatenate([y - epsilon, y + epsilon]),
        np.repeat([0.0, -C], count),
        np.repeat([C, 0.0], count),
        np.tile(np.arange(count), 2),
        np.zeros(2 * count, dtype=np.intp),
        np.zeros(1),
    )


def nu_classifier(x, y, nu, kernel=LINEAR):
    qp, half = classifier(x, y, 1.0, kernel), nu * len(y) / 2
    groups = (np.asarray(y) > 0).astype(np.intp)
    return KernelQP(
        qp.gram, 0 * qp.p, qp.lower, qp.upper, qp.points, groups, np.array([-half, half])
    )


def posed(case):
    given, kernel = case["kernel"], LINEAR
    if given["name"] == "poly":
        kernel = Kernel("dot", given["gamma"], given["coef0"], given["degree"])
    elif given["name"] == "rbf":
        kernel = rbf(given["gamma"])
    pose = regression if case["problem"] == "epsilon-svr" else classifier
    return pose(case["x"], case["y"], kernel=kernel, **case["params"])


def written_out(qp):
    return dense_form(qp, kernel_matrix(qp.gram))


def clouds(count, width=2, apart=1.0, seed=0):
    """Two Gaussian classes, whose centres are `apart` from the origin in the first column."""
    y = np.where(np.arange(count) % 2, 1.0, -1.0)
    x = np.random.default_rng(seed).normal(size=(count, width))
    x[:, 0] += apart * y
    return x, y


def variants(count=40):
    """One problem of each shape that a `KernelQP` can take."""
    x, y = clouds(count)
    two = classifier(x, y, 1.0, bias=False, channels=np.arange(count) % 3 // 2)
    return {
        "soft margin": classifier(x, y, 1.0),
        "gaussian": classifier(x, y, 10.0, rbf(0.5)),
        "cubic": classifier(x, y, 0.1, Kernel("dot", 0.5, 1.0, 3)),
        "hard margin": classifier(*clouds(count, apart=5.0)),
        "no bias": classifier(x, y, 1.0, bias=False),
        "penalised bias": classifier(x + 1, y, 1.0, bias=False, shift=1.0),
        "squared slack": classifier(x, y, ridge=np.full(count, 0.5)),
        "regression": regression(x, x[:, 0] + x[:, 1] ** 2, 1.0, 0.1),
        "nu": nu_classifier(x + 3, y, 0.7),
        "channels": two,
    }


def program(Q, c, rows=(), limits=(), equal=(), lower=None, upper=None, number=rationals):
    size = len(c)
    region = Polyhedron(
        number([-INF] * size if lower is None else lower),
        number([INF] * size if upper is None else upper),
        number(rows).reshape(len(limits), size),
        number(limits),
        np.array(equal, dtype=bool),
    )
    return DenseQP(number(np.zeros((size, size)) if Q is None else Q), number(c), region)


def random_program(seed, number=rationals):
    """Small whole numbers, so that ties, repeated rows and singular matrices are common."""
    rng = np.random.default_rng(seed)
    size, height = rng.integers(1, 7), rng.integers(0, 6)
    root = rng.integers(-2, 3, (rng.integers(0, size + 1), size))
    return program(
        root.T @ root,
        rng.integers(-3, 4, size),
        rng.integers(-1, 2, (height, size)),
        rng.integers(-1, 3, height),
        rng.random(height) < 0.3,
        rng.choice([-INF, -1, 0, 0], size),
        rng.choice([INF, INF, 0, 2], size),
        number,
    )


def assert_certified(qp, found, slack=0):
    """The conditions that `DenseSolution` promises for its status, each to within `slack`."""
    region, x, y, z = qp.region, found.x, found.row_multipliers, found.bound_multipliers
    low, high = is_finite(region.lower), is_finite(region.upper)
    lower, upper = np.where(low, region.lower, 0), np.where(high, region.upper, 0)

    def holds(excess):
        return bool(np.all(excess <= slack))

    if found.status != "infeasible":
        weight = int(found.status != "unbounded")
        excess = region.rows @ x - weight * region.limits
        assert holds(excess)
        assert holds(-excess[region.equal])
        assert holds((weight * lower - x)[low])
        assert holds((x - weight * upper)[high])
    if found.status == "unbounded":
        assert holds(abs(qp.Q @ x))
        assert qp.c @ x < -slack
        return
    assert holds(-y[~region.equal])
    assert holds(z[~high])
    assert holds(-z[~low])
    worth = y @ region.limits + z @ np.where(z > 0, upper, lower)
    if found.status == "infeasible":
        assert holds(abs(y @ region.rows + z))
        assert worth < -slack
    else:
        assert found.status == "optimal"
        assert holds(abs(qp.Q @ x + qp.c + y @ region.rows + z))
        assert holds(abs(x @ qp.Q @ x + qp.c @ x + worth))


def assert_answers(case, found, accuracy=1e-6):
    expect = case["expect"]
    if expect["status"] == "infeasible":
        assert found.status == "unbounded"
        assert 2 * abs(found.a) / abs(found.a).sum() == pytest.approx(expect["certificate"])
        return
    assert found.status == "optimal"
    assert -found.objective == pytest.approx(expect["objective"], rel=accuracy)
    wanted, decision = expect.get("decision"), found.values[:, 0] - found.multipliers.mean()
    if wanted is None:
        assert -found.multipliers[0, ::-1] == pytest.approx(expect["b_interval"], abs=accuracy)
        wanted, decision = expect["decision_without_b"], found.values[:, 0]
    assert decision == pytest.approx(wanted, abs=accuracy * np.abs(wanted).max())
    if found.weights is not None and "w" in expect:
        assert found.weights[0] == pytest.approx(
            expect["w"], abs=accuracy * np.abs(expect["w"]).max()
        )


def assert_solved(qp, found, gap=1e-8):
    """Feasible, with values that belong to the multipliers and a closed duality gap."""
    assert found.status == "optimal"
    assert (qp.lower <= found.a).all()
    assert (found.a <= qp.upper).all()
    size = abs(found.a).sum()
    assert optimality.memberships(qp) @ found.a == pytest.approx(qp.totals, abs=1e-12 * size)
    noise = 1e-13 * size * qp.gram.diagonal().max()
    assert found.values == pytest.approx(optimality.values_of(qp, found.a), abs=noise)
    g = optimality.gradient(qp, found.a, found.values)
    assert optimality.duality_gap(qp, found.a, g)[0] <= gap * abs(found.objective)
