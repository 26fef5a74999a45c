"""Each step's check fails when the step's result is wrong.

A kind of step lists its mutants, each with the section that must fail and with whether the normal
form finds it no different from the truth. SVMSYM_MUTANTS sets how many are drawn for each row.
"""

import os
import random
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import Mock, patch

import pytest

import svmsym
from svmsym.algebra.rewriting import expand, substitute
from svmsym.duality import elimination, pipeline, reformulation, tidying
from svmsym.duality.program import Definition
from svmsym.explain import (
    board,
    closed_form,
    conclusions,
    kernel_form,
    minimising,
    quadratics,
    recovering,
    setting_up,
)
from svmsym.explain.board import Board
from svmsym.explain.lecture import CheckFailedError, derive_checked
from svmsym.explain.steps import chain_formula
from svmsym.language.syntax import Relation
from tests.explain import mutants

DRAWN = int(os.environ.get("SVMSYM_MUTANTS", "6"))
VARIANTS = Path(__file__).parent.parent / "variants"


@cache
def confirmed(name):
    """A derivation that passes every check, so that a failure is the mutant's doing."""
    path = VARIANTS / f"{name}.svm"
    return derive_checked(replace(svmsym.load_problem(path if path.exists() else name))).duality


def fails(section, duality):
    try:
        return not all(step.check.passed for step in section(Board(duality)))
    except svmsym.UnsupportedError:  # A refusal withholds the dual just as well.
        return True


def fails_with(section, duality, owner, name, value):
    with patch.object(owner, name, value):
        return fails(section, duality)


def same(first, second):
    """Whether two lists of constraints are one in normal form."""
    if len({frozenset(c.expr for c in o if c.is_semidefinite) for o in (first, second)}) > 1:
        return False
    first, second = ([(c.expr, c.is_equality) for c in own] for own in (first, second))
    return mutants.meaning(first) == mutants.meaning(second)


def same_links(first, second, notation):
    if len({sum(c.is_semidefinite for c in own) for own in (first, second)}) > 1:
        return False
    first, second = ([(notation.read(c.room), c.is_equality) for c in o] for o in (first, second))
    return mutants.meaning(first) == mutants.meaning(second)


def same_problem(first, second):
    is_as_good = expand(first.objective) == expand(second.objective)
    return (
        is_as_good
        and first.unknowns == second.unknowns
        and same(first.constraints, second.constraints)
    )


def stated(d):
    for program in mutants.of_program(d.stated):
        wrong = replace(d, stated=program)
        yield lambda w=wrong: fails(setting_up.primal, w) or same_problem(w.stated, d.stated)


def squared(d):
    for program in mutants.of_program(d.squared):
        yield lambda p=program: fails(setting_up.reformulation, replace(d, squared=p, program=p))
    for scale in mutants.of_tree(d.squaring.scale, d.notation):
        wrong = replace(d, squaring=replace(d.squaring, scale=scale))
        yield lambda w=wrong: fails(setting_up.reformulation, w)
    wrong = replace(d, squaring=replace(d.squaring, inverted=not d.squaring.inverted))
    yield lambda: fails(setting_up.reformulation, wrong)


def reformulated(d):
    def section(board):
        # A missing end of a domain shows where the slope's bounds rely on it.
        for part in (setting_up.reformulation, setting_up.lagrangian, minimising.stationarity):
            yield from part(board)

    for program in mutants.of_program(d.program):
        yield lambda p=program: fails(section, replace(d, program=p)) or same_problem(p, d.program)
    for place, change in enumerate(d.changes):
        for value in mutants.of_expr(change.definition.value):
            changes = list(d.changes)
            changes[place] = replace(change, definition=replace(change.definition, value=value))
            yield lambda c=changes: fails(setting_up.reformulation, replace(d, changes=c))


def standard_form(d):
    for c in d.program.constraints:
        for link in mutants.of_link(c.written, d.notation):

            def shown(links, c=c, link=link):
                return chain_formula([link] if links[0].multiplier == link.multiplier else links)

            yield (
                lambda shown=shown, link=link, c=c: (
                    fails_with(setting_up.standard_form, d, setting_up, "chain_formula", shown)
                    or same_links([link], [c.written], d.notation)
                )
            )


def with_cached(item, name, value):
    copy = replace(item)
    vars(copy)[name] = value
    return copy


def lagrangian(d):
    trees = mutants.of_tree(d.program.written_lagrangian, d.notation)
    programs = [with_cached(d.program, "written_lagrangian", tree) for tree in trees]
    exprs = mutants.of_expr(d.program.lagrangian)
    for program in programs + [with_cached(d.program, "lagrangian", expr) for expr in exprs]:
        yield lambda p=program: fails(setting_up.lagrangian, replace(d, program=p))


def gradients(d):
    right = Board(d).gradients
    for unknown, tree in right.items():
        for wrong in mutants.of_tree(tree, d.notation):
            for section in (minimising.stationarity, conclusions.kkt):
                own = right | {unknown: wrong}
                yield lambda s=section, own=own: fails_with(s, d, Board, "gradients", own)


def eliminated(d):
    for each in d.eliminations:
        for wrong in mutants.of_elimination(each, d.untidy.unknowns, d.notation):
            is_same = replace(wrong, constraints=each.constraints) == each
            is_same = is_same and same(wrong.constraints, each.constraints)
            if wrong.constraints or wrong.rule not in (
                "linear",
                "range",
            ):  # That cannot even be printed.
                yield (
                    lambda w=wrong, s=is_same: (
                        s or fails(minimising.stationarity, replace(d, eliminations=[w]))
                    )
                )


def substituted(d):
    for place, each in enumerate(d.eliminations):
        for after in mutants.of_expr(each.after):
            # The error is carried on, as a rule that made it would carry it.
            error = after - each.after
            later = [
                replace(m, before=m.before + error, after=m.after + error)
                for m in d.eliminations[place + 1 :]
            ]
            eliminations = [*d.eliminations[:place], replace(each, after=after), *later]
            wrong = replace(
                d,
                eliminations=eliminations,
                untidy=replace(d.untidy, objective=eliminations[-1].after),
            )
            yield lambda w=wrong: fails(minimising.substitution, w)
    for dual in mutants.of_dual(d.untidy, d.notation):
        yield (
            lambda w=dual: (
                fails(minimising.substitution, replace(d, untidy=w)) or same_problem(w, d.untidy)
            )
        )


def composed(definitions):
    """What each of the definitions comes to in normal form, with the earlier ones put in."""
    values = {}
    for place, definition in enumerate(definitions):
        value = definition.value
        for d in reversed(definitions[:place]):
            value = substitute(value, d.symbol, d.indices, d.value)
        values[definition.symbol] = expand(value)
    return values


def tidied(rule):
    def kind(d):
        right = next(rewrite for rewrite in d.rewrites if rewrite.rule == rule)

        def is_caught(wrong):
            step = next(minimising.dual(Board(replace(d, untidy=right.before, rewrites=[wrong]))))
            is_same = replace(wrong, after=right.after, recovery=right.recovery) == right
            is_same = is_same and composed(wrong.recovery) == composed(right.recovery)
            return not step.check.passed or (is_same and same_problem(wrong.after, right.after))

        for wrong in mutants.of_rewrite(right, d.notation):
            yield lambda w=wrong: is_caught(w)

    kind.__name__ = rule
    return kind


def printed_dual(d):
    right, notation = d.dual_problem, d.notation
    untidied = replace(d, untidy=d.dual, rewrites=[])
    trees = mutants.of_tree(right.objective, notation)
    wrong = [replace(right, objective=tree) for tree in trees]
    wrong.append(replace(right, sense="minimize" if right.sense == "maximize" else "maximize"))
    for links in mutants.of_links(right.constraints, d.dual.unknowns, notation):
        if not same_links(links, right.constraints, notation):
            wrong.append(replace(right, constraints=links))
    for problem in wrong:
        yield lambda p=problem: fails(minimising.dual, with_cached(untidied, "dual_problem", p))


def printed_conditions(d):
    """The printer is wrong, and says so consistently in what it claims the line to mean."""
    write = board.written_condition
    for right in (c for each in d.eliminations for c in each.constraints):
        for wrong in mutants.of_constraint(right):

            def written(c, notation, right=right, wrong=wrong):
                return write(wrong if c == right else c, notation)

            yield (
                lambda f=written, a=right, b=wrong: (
                    same([a], [b])
                    or fails_with(minimising.stationarity, d, board, "written_condition", f)
                )
            )


def of_formula(formula, notation):
    (relation,), (left, right) = formula.node.relations, formula.node.sides
    link = mutants.WrittenConstraint(left, relation, right, formula.indices)
    is_vector = notation.read(left).is_vector
    wrong = (
        (replace(link, left=t) for t in mutants.of_tree(left, notation))
        if is_vector
        else mutants.of_link(link, notation)
    )
    return (chain_formula([own]) for own in wrong if not same_links([own], [link], notation))


def kkt(d):
    right = conclusions.kkt_conditions(Board(d))
    for name, formulas in right.items():
        for lines in mutants.of_each(formulas, lambda formula: of_formula(formula, d.notation)):
            own = right | {name: list(lines)}
            yield lambda own=own: fails_with(
                conclusions.kkt, d, conclusions, "kkt_conditions", lambda _: own
            )


def convexity(d):
    wrong = replace(d, program=replace(d.program, objective=-d.program.objective))
    yield lambda: fails(conclusions.strong_duality, wrong)


def changed_calls(section, d, owner, name, mutate):
    """For each result that a function gives in this section, each mutant in its place."""
    function, results = getattr(owner, name), []

    def recorded(*arguments):
        results.append(function(*arguments))
        return results[-1]

    assert not fails_with(section, d, owner, name, recorded)
    for place, right in enumerate(results):
        for wrong in mutate(right):
            answers = [*results[:place], wrong, *results[place + 1 :]]
            yield lambda a=answers: fails_with(section, d, owner, name, Mock(side_effect=a))


def recovered(d):
    def of_solved(solved):
        return [replace(solved, value=v) for v in mutants.of_expr(solved.value)] if solved else []

    def of_limits(limits):
        if len(limits) < 2:
            return []
        own = mutants.of_each(limits, mutants.of_expr)
        return [list(wrong) for wrong in (*own, (*limits, limits[-1] + 1)) if len(wrong) > 1]

    for owner, name, mutate in (
        (pipeline.Duality, "in_dual_terms", mutants.of_expr),
        (recovering, "_where_positive", lambda expr: filter(None, mutants.of_expr(expr))),
        (recovering, "_solved", of_solved),
        (recovering, "limits_of", of_limits),
    ):
        yield from changed_calls(recovering.recovery, d, owner, name, mutate)


def with_kernel(d):
    kernelised = kernel_form.kernelised

    def of_line(node):
        if isinstance(node, Relation):
            yield replace(
                node, relations=tuple("<=" if r != "<=" else "==" for r in node.relations)
            )
            yield from (
                replace(node, sides=(side, *node.sides[1:])) for side in of_line(node.sides[0])
            )
        else:
            yield from (
                kernelised(tree, d.notation) for tree in mutants.of_tree(plain[node], d.notation)
            )

    lines = [f.node for f in kernel_form.problem_formulas(d.dual_problem)] + [d.model] * bool(
        d.model
    )
    sides = [node.sides[0] if isinstance(node, Relation) else node for node in lines]
    plain = {kernelised(side, d.notation): side for side in sides}
    yield from changed_calls(kernel_form.kernel_form, d, kernel_form, "kernelised", of_line)
    yield lambda: fails_with(
        kernel_form.kernel_form, d, kernel_form, "kernelised", lambda node, _: node
    )
    for model in mutants.of_tree(d.model, d.notation) if d.model else ():
        yield lambda m=model: fails(kernel_form.kernel_form, with_cached(d, "model", m))


LARGEST_EIGENVALUE = "given A: symmetric(n)\nfind x: R^n\nminimize eigmax(A + diag(x)) - sum(x)/n"
PRECISION = "given S: psd(n)\nfind X: psd(n)\nmaximize logdet(X) - trace(S*X)\ns.t. diag(X) == 1"


def closed(d):
    def of_formulas(formulas):
        return map(list, mutants.of_definitions(formulas))

    yield from changed_calls(closed_form.closed_form, d, closed_form, "formulas_for", of_formulas)


def recovered_in_range(d):
    yield from changed_calls(recovering.recovery, d, quadratics, "substitute", mutants.of_expr)


SINGULAR_QP = "given P: psd(n), q: R^n\nfind x: R^n\nminimize x^T*P*x + q^T*x\nsubject to\nx >= 0"

ROWS = {
    stated: ["soft-margin", "linear-program"],
    squared: ["widest-margin", "least-norm-margin"],
    reformulated: [
        LARGEST_EIGENVALUE,
        "hinge-loss",
        "tube-loss",
        "logistic",
        "unsquared-ball",
        "three-halves-power",
        "worst-class",
        "log-of-geometric-means",
    ],
    standard_form: ["sdp", "nu-svc"],
    lagrangian: ["soft-margin", "max-entropy"],
    gradients: ["soft-margin", "isotonic"],
    eliminated: [
        "quadratic-program",
        SINGULAR_QP,
        PRECISION,
        "soft-margin",
        "svdd",
        "logistic",
        "stratified-sampling",
        "group-lasso",
        "mkl",
        "p-norm-fit",
    ],
    substituted: [SINGULAR_QP, "soft-margin", "max-entropy", "unsquared-ball"],
    tidied("eliminate"): ["soft-margin", "lasso"],
    tidied("recentre"): ["least-absolute-deviation"],
    tidied("zero"): [PRECISION, "soft-margin-l2"],
    tidied("implied"): ["tube-loss"],
    tidied("separate"): ["tube-loss"],
    tidied("confine"): ["one-sided-slacks"],
    tidied("merge"): ["quantile-slacks"],
    printed_dual: ["sdp", "nu-svc", "widest-margin"],
    printed_conditions: ["soft-margin", "square-root-lasso"],
    kkt: ["sdp", "soft-margin", "unsquared-ball"],
    convexity: ["ridge"],
    recovered: ["soft-margin", "quantile-slacks"],
    recovered_in_range: [SINGULAR_QP],
    closed: ["ls-svm"],
    with_kernel: ["soft-margin"],
}


@pytest.mark.parametrize(
    ("kind", "name"),
    [(kind, name) for kind, names in ROWS.items() for name in names],
    ids=lambda value: getattr(value, "__name__", value),
)
def test_no_mutant_of_a_step_passes_its_check(kind, name):
    trials = list(enumerate(kind(confirmed(name))))
    drawn = random.Random(0).sample(trials, min(DRAWN, len(trials)))
    assert drawn
    assert [number for number, is_caught in drawn if not is_caught()] == []


def dropping(place):
    """A rule that takes one constraint of the tidied dual to follow from the others."""

    def rule(dual, notation):
        if len(dual.unknowns) > 1 or len(dual.constraints) < 3:
            return []
        gone = dual.constraints[place]
        kept = tuple(c for c in dual.constraints if c is not gone)
        zero = Definition(gone.multiplier, gone.indices, gone.expr * 0)
        return [tidying.Rewrite("implied", dual, replace(dual, constraints=kept), (zero,))]

    return rule


def always(*_):
    return True


HEAD = "index i in N\ngiven y[i], c, C: positive\nfind u[i], b\n"


@pytest.mark.parametrize(
    ("problem", "module", "name", "wrong"),
    [
        *(("soft-margin", tidying, "_drop_implied", dropping(place)) for place in range(3)),
        ("soft-margin", tidying, "is_nonnegative", always),
        ("hard-margin", tidying, "_only_harms", always),
        (
            "epsilon-svr",
            tidying,
            "_slopes",
            lambda dual, *_: [dual.objective * 0] * (len(dual.constraints) + 1),
        ),
        (
            HEAD + "minimize b^2 + sum[i](u[i]^2)\nsubject to\nu[i] >= y[i]",
            tidying,
            "_only_harms",
            always,
        ),
        (HEAD + "minimize b^2 + c*sum[i](abs(u[i]))", reformulation, "is_nonnegative", always),
        (
            HEAD + "minimize b^2 + sum[i](u[i]^3 - C*u[i])",
            reformulation,
            "follows",
            lambda claim, facts: min(claim.terms.values()) > 0,
        ),
        (
            "logistic",
            elimination,
            "conjugate",
            lambda curve, right=elimination.conjugate: replace(
                right(curve), high=right(curve).high * 100
            ),
        ),
    ],
)
def test_a_wrong_rule_gives_no_dual(problem, module, name, wrong, monkeypatch, derive_afresh):
    monkeypatch.setattr(module, name, wrong)
    with pytest.raises(CheckFailedError):
        derive_afresh(problem)
