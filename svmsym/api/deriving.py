"""`derive`."""

from svmsym.algebra.budget import time_limit
from svmsym.api.derivation import Derivation
from svmsym.arguments import checked
from svmsym.explain.lecture import derive_checked
from svmsym.language.library import ProblemLike, load_problem

Derivable = ProblemLike | Derivation
"""A built-in name, a path, a problem or its text, or the derivation that is made of one."""


@checked
@time_limit("deriving the dual")
def derive(problem: Derivable) -> Derivation:
    """Derive the dual of a problem, given as a built-in name, a path or its own text.

    Raises:
        InputError: The problem cannot be read.
        UnsupportedError: It is not provably convex, or is beyond the rules.
    """
    if isinstance(problem, Derivation):
        return problem
    primal = load_problem(problem)
    if not primal.indices:
        from svmsym.api.plain import derive_plain

        return derive_plain(primal)
    return Derivation(derive_checked(primal))
