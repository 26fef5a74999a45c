"""A new name with an equals sign may define nothing, and claim something: f* = 2 or w₀ = …."""

import re
from collections.abc import Iterator

from svmsym.explain.steps import prose
from svmsym.grading.working.chains import Chain, ChainReader
from svmsym.grading.working.functions import OPTIMUM, after_scripts, is_call
from svmsym.grading.working.judging import Judge, Outcome
from svmsym.grading.working.regions import Claim, held_on
from svmsym.grading.working.statements import Statement
from svmsym.language import syntax
from svmsym.language.paper.tokens import Tokens
from svmsym.language.paper.vocabulary import words
from svmsym.language.syntax import Name, Node

OBJECTIVE_LETTERS = frozenset(words("f F z Z"))
BEST = frozenset(words("star opt"))
NOUGHT = re.compile(r"(0|_o)$")
"""Some books write w₀ for the optimal w. To others it is the bias, or a starting point."""
NOUGHT_DOUBT = (
    "It does not hold if the subscript marks the optimal value. If it marks something else, "
    "use another letter."
)
RIGHT = Outcome("right", "definition")


class Definitions:
    def __init__(self, judge: Judge, reader: ChainReader, statements: list[Statement]) -> None:
        self._judge, self._reader, self._statements = judge, reader, statements

    def outcome(self, statement: Statement, chain: Chain) -> Outcome:
        """It is right, unless it looks like the optimal value. The chain ends with its formula."""
        left, body = statement.sides[0], chain.sides[-1]
        is_objective = left[0].text in OBJECTIVE_LETTERS
        is_best = any(token.text in BEST for token in left)
        is_unused = _name_of(left) not in self._names_besides(statement)
        if chain.indices:
            return RIGHT
        if not syntax.names_in(body) and (is_objective or is_best or is_unused):
            return self.of_optimum(body, is_meant=is_objective and is_best)
        # With an argument, f* may be a conjugate. Where there is a model, f is that.
        is_primal = _name_of(left) == ("f",) and is_unused and self._judge.problem.predict is None
        if not (is_primal or (is_objective and is_best and not is_call(left))):
            return RIGHT
        if self._judge.notation.read(body).is_vector:
            return RIGHT
        is_restated = self._judge.objective(body, "minimize").verdict == "right"
        return RIGHT if is_restated else self.of_optimum(body, is_meant=is_best)

    def of_optimum(self, value: Node, is_meant: bool = False) -> Outcome:
        """Unless it `is_meant` as the optimal value, it may be the value of something else."""
        claim = Claim(Name(OPTIMUM), "==", value)
        if (found := held_on(claim, self._judge.optima())) is True:
            return RIGHT
        if is_meant and found:
            reason = prose("This is not the optimal value.")
            return self._judge.refuted(claim, found, "definition", reason)
        text = "It is not the optimal value" if found else "The optimal value is not known here"
        reason = prose(f"{text}. If the name stands for something else, check it by hand.")
        return Outcome("undecided", "definition", reason)

    def without_nought(self, left: Tokens, chain: Chain) -> Chain | None:
        """w = … for w₀ = …, if the formula has the shape of w."""
        name, notation, body = self._reader.written(left), self._judge.notation, chain.sides[-1]
        stem = NOUGHT.sub("", name.name) if isinstance(name, Name) else ""
        stem = self._reader.aliases.get(stem, stem)
        if stem not in {*self._judge.unknowns, *self._judge.multipliers}:
            return None
        symbol = notation.symbols[stem]
        indices = chain.indices[: len(symbol.sets)]
        has_sets = tuple(index.set for index in notation.named(indices)) == symbol.sets
        if not has_sets or notation.read(body).is_vector != symbol.is_vector:
            return None
        return Chain((Name(stem, indices), body), ("==",), chain.indices)

    def _names_besides(self, definition: Statement) -> Iterator[tuple[str, ...]]:
        """Each letter of the other statements, alone and with its scripts."""
        for statement in self._statements:
            for side in statement.sides[statement.inherited :] * (statement is not definition):
                for place, token in enumerate(side):
                    yield from ((token.text,), _name_of(Tokens(side[place:])))


def _name_of(side: Tokens) -> tuple[str, ...]:
    scripted = side[: after_scripts(side, 0)]
    return tuple(token.text for token in scripted if token.kind not in ("open", "close"))
