"""Each kind of separable dual, by each method, against the conic solver and the KKT conditions."""

from functools import cache

import numpy as np
import pytest
from scipy import sparse

import svmsym
from numeric.separable import directions, kernels, kinks, newton, solver, working_sets
from svmsym.errors import UnsupportedError

VECTORS = """index i in N
given x[i]: vector, y[i]: sign, z[i]
find w: vector, b{more}
minimize dot(w, w)/2 + {goal}
predict dot(w, x) + b"""
COLUMNS = """index i in N
index k in D
given x[i, k], y[i]: sign, z[i]
find w[k], b{more}
minimize {goal}
predict sum[k](w[k]*x[k]) + b"""
CLASSES = """index i in N
index k in K
index d in D
given x[i, d], Y[i, k]: indicator
find w[k, d]
minimize {goal}"""


def by_vectors(goal, more=""):
    return VECTORS.format(goal=goal.replace("F", "(dot(w, x[i]) + b)"), more=more)


def by_columns(goal, more=""):
    return COLUMNS.format(goal=goal.replace("F", "(sum[k](w[k]*x[i, k]) + b)"), more=more)


HINGE, SQUARES = "sum[i](max(0, 1 - y[i]*F))", "sum[i]((z[i] - F)^2)/2"
LOGISTIC, L1 = "sum[i](log(1 + exp(-y[i]*F)))", "3*sum[k](abs(w[k]))"
PRIMALS = {
    "hinge": by_vectors(HINGE),
    "fair": by_vectors(HINGE + "\nsubject to -1/100 <= sum[i](z[i]*dot(w, x[i]))/N <= 1/100"),
    "logistic": by_vectors("4*" + LOGISTIC),
    "exponential": by_vectors("sum[i](exp(-y[i]*F))"),
    "poisson": by_vectors("sum[i](exp(F) - z[i]^2*F)"),
    "cubic slack": by_vectors("sum[i](max(0, 1 - y[i]*F)^3)"),
    "distance weighted": by_vectors(
        "sum[i](1/r[i] + 2*xi[i])\nsubject to\n r[i] == y[i]*F + xi[i]\n xi[i] >= 0\n r[i] >= 0",
        ", r[i], xi[i]",
    ),
    "logarithm": by_vectors("sum[i](z[i]^2*F - log(F))"),
    "shared slack": by_vectors("sum[i](max(0, z[i] - F - 1/4, F - z[i] - 1/4))"),
    "shared square": by_vectors("sum[i](max(0, abs(z[i] - F) - 1/4)^2)"),
    "root of a cube": by_vectors("sum[i](abs(z[i] - F)^(3/2))"),
    "cube": by_vectors("sum[i](abs(z[i] - F)^3)/2"),
    "fourth power": by_vectors("sum[i]((z[i] - F)^4)"),
    "shared cube": by_vectors("sum[i](max(0, abs(z[i] - F) - 1/4)^3)"),
    "three pieces": by_vectors("sum[i](max(0, 1 - y[i]*F, 1 - 3*y[i]*F))"),
    "root of squares": by_vectors("5*sqrt(sum[i]((z[i] - F)^2))"),
    "lasso": by_columns(f"{SQUARES} + {L1}"),
    "elastic net": by_columns(f"{SQUARES} + {L1} + sum[k](w[k]^2)"),
    "sparse logistic": by_columns(f"{LOGISTIC} + {L1}"),
    "nonnegative": by_columns(f"{SQUARES} + sum[k](w[k]^2)\nsubject to w[k] >= 0"),
    "box": by_columns(f"{HINGE} + sum[k](w[k]^2)\nsubject to -1/4 <= w[k] <= 1/4"),
    "monotone": by_columns(f"{HINGE} + sum[k](w[k]^2)\nsubject to w[k] <= w[k + 1]"),
    "lasso by a norm": """given x: R^(N*D), z: R^N
        find w: R^D
        minimize norm(x*w - z)^2/2 + 3*norm(w, 1)""".replace("        ", ""),
    "groups of features": """index i in N
index g in G
given blocks[i, g]: vector, z[i]
find w[g]: vector
minimize sum[i]((z[i] - sum[g](dot(w[g], blocks[i, g])))^2) + 30*sum[g](norm(w[g]))""",
    "group lasso": CLASSES.format(
        goal="sum[i, k]((sum[d](w[k, d]*x[i, d]) - Y[i, k])^2) + 9*sum[d](sqrt(sum[k](w[k, d]^2)))"
    ),
}
BUILT_IN = [
    "crammer-singer", "l1-svm", "multinomial-logistic", "nu-svr", "ordinal",
    "rank-svm", "svdd", "svm-plus", "twin-svm", "weston-watkins",
]  # fmt: skip


@cache
def case(name, count=60):
    problem, random = svmsym.load_problem(PRIMALS.get(name, name)), np.random.default_rng(0)
    x = random.normal(size=(count, 5)) * (random.random((count, 5)) < 0.7)
    z = x @ [1, -1, 0.5, 0, 0] + random.normal(size=count) / 2
    classes, others = np.digitize(z, [-0.5, 0.7]) + 1, random.normal(size=(count, 5))
    known = {"x": x, "z": z, "u": x, "v": others, "Y": classes}
    known["blocks"], data = np.hstack([x, others]).reshape(count, 5, 2), {}
    for symbol in (declaration.symbol for declaration in problem.givens):
        if symbol.name == "y":
            data["y"] = classes if symbol.within else np.sign(z) if symbol.kind == "sign" else z
        elif symbol.name in known:
            data[symbol.name] = others if symbol.space else known[symbol.name]
    return problem, data


@cache
def optimum(name, kernel):
    return svmsym.solve(
        *case(name), solver="general", kernel=kernel, witnesses=False
    ).primal_objective


def assert_solved(name, kernel="linear", method=newton.METHOD, **changes):
    problem, data = case(name)
    found = svmsym.solve(
        problem, data | changes, solver="separable", kernel=kernel, witnesses=False
    )
    assert (found.status, found.method) == ("optimal", method)
    assert found.primal_objective == pytest.approx(optimum(name, kernel), rel=1e-6)
    return found


@pytest.mark.parametrize("name", [*PRIMALS, *BUILT_IN])
def test_newtons_method_finds_the_optimum(name):
    assert_solved(name)


@pytest.mark.parametrize("name", ["fair", "logistic", "shared slack", "cube", *BUILT_IN[2:]])
@pytest.mark.parametrize("most_free", [2000, 0], ids=["factorised", "iterated"])
def test_it_does_so_behind_a_kernel(name, most_free, monkeypatch):
    monkeypatch.setattr(kernels, "MOST_FREE", most_free)
    monkeypatch.setattr(kernels, "LARGEST_RANK", 30)
    assert_solved(name, "rbf")


@pytest.mark.parametrize("name", ["fair", "logistic", "crammer-singer", "elastic net"])
@pytest.mark.parametrize("way", ["diagonal", "sampled", "shrinking"])
def test_the_ways_of_large_data_agree(name, way, monkeypatch):
    changes = {
        "diagonal": [(directions, "LARGEST_ORDER", 0)],
        "sampled": [(directions, "FEW_ITERATIONS", 0), (directions, "SAMPLES", 2)],
        "shrinking": [(newton, "WORTH_SHRINKING", 0)],
    }
    for change in [*changes[way], (solver, "WORTH_COMPILING", 0), (solver, "PASSES_FOR_START", 2)]:
        monkeypatch.setattr(*change)
    monkeypatch.setattr(solver.Kinks, "suits", False)
    assert_solved(name)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("name", "method"),
    [
        *[(name, "coordinate descent") for name in ("hinge", "three pieces", "crammer-singer")],
        *[
            (n, "proximal Newton")
            for n in ("lasso", "elastic net", "sparse logistic", "nonnegative")
        ],
    ],
)
def test_the_compiled_loops_find_it_too(name, method, layout, monkeypatch):
    for setting, value in (("WORTH_COMPILING", 0), ("FEW_COLUMNS", 0), ("MOST_PASSES", 1e5)):
        monkeypatch.setattr(solver, setting, value)
    monkeypatch.setattr("svmsym.compile.binding.DENSE_CELLS", 0)
    assert_solved(name, method=method, x=layout(case(name)[1]["x"]))


@pytest.mark.parametrize("name", ["l1-svm", "group lasso", "groups of features"])
def test_working_sets_grow_to_the_optimum(name, monkeypatch):
    monkeypatch.setattr(solver, "WORTH_COMPILING", 0)
    monkeypatch.setattr(working_sets, "MANY_KINKS", 0)
    monkeypatch.setattr(kinks, "NEWCOMERS", 1)
    widths, solve = [], solver._by_newton
    monkeypatch.setattr(
        solver, "_by_newton", lambda p, *a: widths.append(p.design.width) or solve(p, *a)
    )
    assert_solved(name)
    assert widths[0] < widths[-1]


@pytest.mark.parametrize("name", ["hinge", "logistic", "l1-svm", "lasso"])
@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_the_units_of_the_data_do_not_matter(name, unit):
    problem, data = case(name)
    columns = data["x"] * np.geomspace(1, unit, 5)
    found = svmsym.solve(problem, data | {"x": columns}, solver="separable")
    assert found.status == "optimal"


def test_a_lasso_has_exact_zeros():
    w = assert_solved("lasso").primal["w"]
    assert 0 < np.count_nonzero(w) < len(w)


def test_without_an_optimum_it_says_so_and_the_next_solver_gives_the_proof():
    data = {name: case("hinge", 2000)[1][name] for name in "xy"}
    with pytest.raises(UnsupportedError, match="there may be no optimum"):
        svmsym.solve("hard-margin", data, solver="separable")
    assert svmsym.solve("hard-margin", data).status == "infeasible"


@pytest.mark.parametrize("tol", [1e-1, 1e-2, 1e-4])
@pytest.mark.parametrize("name", ["fair", "logistic", "sparse logistic"])
def test_a_fit_has_a_certificate_that_holds_the_optimum(name, tol):
    problem, data = case(name)
    model = svmsym.estimator(problem, kernel="linear", tol=tol).fit(
        data["x"], data["y"], z=data["z"]
    )
    certificate, best = model.certificate_, optimum(name, "linear")
    assert certificate.method == newton.METHOD
    assert certificate.violation <= tol
    assert abs(best - certificate.dual_objective) <= certificate.gap + 1e-7 * best
    assert certificate.gap <= tol**2 * abs(certificate.dual_objective)


def test_wide_sparse_data_need_no_square_matrix():
    random = np.random.default_rng(0)
    x = sparse.random_array((300, 50_000), density=1e-3, rng=random, format="csr")
    y = random.choice([-1, 1], 300)
    model = svmsym.estimator("logistic", kernel="linear").fit(x, y)
    assert model.certificate_.method == newton.METHOD
    assert model.score(x, y) == 1


@pytest.mark.parametrize(
    ("name", "solver", "reason"),
    [
        ("soft-margin", "smo", "SMO"),
        ("l1-svm", "separable", "fast separable solvers"),
        ("mkl", "general", "≤ 2λ is neither linear"),
    ],
)
def test_a_derivation_names_its_solver_and_what_keeps_it_from_a_fast_one(name, solver, reason):
    said = svmsym.derive(name).to_json()["solver"]
    assert said["name"] == solver
    assert reason in said["reason"]


def test_a_curve_of_two_multipliers_that_are_never_both_0_is_not_cut_in_two():
    said = svmsym.derive(by_vectors("sum[i](exp(abs(z[i] - F)))")).to_json()["solver"]
    assert said["name"] == "general"


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_listed_pairs_are_mixed_without_a_table_of_pairs_by_points(kernel):
    problem = """index i in N
index p in P
given x[i]: vector, better[p] in N, worse[p] in N
find w: vector
minimize dot(w, w)/2 + sum[p](max(0, 1 - dot(w, x[better[p]]) + dot(w, x[worse[p]])))"""
    x, (better, worse) = case("hinge")[1]["x"], np.random.default_rng(0).integers(60, size=(2, 90))
    data = {"x": x, "better": better + 1, "worse": worse + 1}
    found = svmsym.solve(problem, data, solver="separable", kernel=kernel)
    assert (found.status, found.method) == ("optimal", newton.METHOD)


@pytest.mark.parametrize("name", ["hinge", "l1-svm"])
def test_a_fit_takes_the_middle_of_an_interval_of_offsets(name, monkeypatch):
    """With balanced classes and w near 0, any b from −1 to 1 is optimal."""
    problem, data = case(name)
    x, y = data["x"] * 1e-4, np.where(data["x"][:, 0].argsort() < 30, 1, -1)
    own = {"z": data["z"]} if "z" in data else {}
    monkeypatch.setattr("svmsym.solving.solvers.separable.BEYOND_SMO", 0)
    model = svmsym.estimator(problem, kernel="linear").fit(x, y, **own)
    assert model.certificate_.method == newton.METHOD
    assert np.abs(model.decision_function(x)).max() < 1e-4


def test_an_outlier_that_swells_the_objective_leaves_a_robust_fit_as_exact(monkeypatch):
    huber = by_vectors("b^2 + sum[i]((y[i] - F - s[i])^2 + abs(s[i]))", ", s[i]")
    model = svmsym.estimator(huber.replace("y[i]: sign, z[i]", "y[i]"), kernel="linear")
    x, z = (case("hinge")[1][name] for name in "xz")
    monkeypatch.setattr("svmsym.solving.solvers.separable.BEYOND_SMO", 0)
    near, far = (model.fit(x, np.append(size, z[1:])).predict(x) for size in (20, 1e9))
    assert model.certificate_.method == newton.METHOD
    assert far == pytest.approx(near, abs=1e-2)


def test_a_fit_takes_the_one_end_of_a_ray_of_offsets(monkeypatch):
    monkeypatch.setattr("svmsym.solving.solvers.separable.BEYOND_SMO", 0)
    x = case("hinge")[1]["x"] + 2
    model = svmsym.estimator("one-class", given={"nu": 1}, kernel="linear").fit(x)
    assert model.certificate_.method == newton.METHOD
    assert model.decision_function(x).max() == pytest.approx(0, abs=1e-9)
