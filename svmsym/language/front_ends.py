"""Which reader a text needs: that of problem files, that of mathematics on paper, or both."""

import re
from collections.abc import Sequence

from svmsym.errors import InputError
from svmsym.language.checker import parse_problem, problem_of
from svmsym.language.parser import Statement, parse_statements
from svmsym.language.problem import Problem
from svmsym.language.source import ProblemError, Source
from svmsym.language.syntax import ZERO
from svmsym.wording import option

DECLARATION = re.compile(
    r"(?im)^[^\S\n]*(?:title\b.*|kernel [^=≤≥\n]*$|(?:index|given|find|label)\b(?:.*,\s*\n)*.*)"
)
PREDICTION = re.compile(r"(?im)^[^\S\n]*predict\b((?:.*[-+*/][^\S\n]*\n)*.*)")
DECLARES = re.compile(
    r"""(?imx) ^ [^\S\n]* (?:
        index \b | title \b | given \b .* (?: \w\[ | : [^\S\n]* \w )
        | find [^\S\n]+ \w+'* [^\S\n]* (?: [\[:\#] | $ | , [^\\$_\n]* $ )
    )"""
)
"""What only a problem file has. A sentence may begin with "Given" or "Find" too."""
SENTENCE = re.compile(
    r"(?im)^\s*(?:find|given)\b[^\n#]*\b(?:that|which|to|and|(?:min|max)imi\w+)\b"
)
UNKNOWN_WORD = re.compile(r"\S+ is not (?:declared|a function)")
PAPER_SIGNS = re.compile(r"[\\|{‖⟨∑Σ₀-ₜᵢⱼᵀ]|\w_[ijk]\b")


def read_problem(
    text: str, name: str = "problem", find: Sequence[str] = (), primal: Problem | None = None
) -> Problem:
    """With a `primal`, the text is its dual, and may use its givens without declaring them."""
    source = Source.of(text, name)
    if DECLARATION.search(source.text):
        try:
            problem = parse_problem(text, name)
        except ProblemError as error:
            if DECLARES.search(source.text) and not SENTENCE.search(source.text):
                problem = _with_paper_formulas(source, error)
            else:
                return _pasted(source, find, primal)
        if find:
            raise InputError(f"{name} has a `find` line, so {option('find')} has no use")
        return problem
    return _pasted(source, find, primal)


def _pasted(source: Source, find: Sequence[str], primal: Problem | None) -> Problem:
    from svmsym.language.paper import reading  # A problem file needs none of this.

    return reading.read_dual(source, primal) if primal else reading.read_paper(source, find)


def _may_be_spelling(source: Source, error: ProblemError) -> bool:
    """A file that parses keeps its errors of shapes, types and indices."""
    try:
        parse_statements(source)
    except ProblemError:
        return True
    return bool(UNKNOWN_WORD.fullmatch(error.cause))


def _with_paper_formulas(source: Source, error: ProblemError) -> Problem:
    """A problem file whose objective, constraints or prediction are spelt as on paper."""
    from svmsym.language.paper import reading

    if not _may_be_spelling(source, error):
        raise error
    lines = [match.span() for match in DECLARATION.finditer(source.text)]
    predictions = list(PREDICTION.finditer(source.text))
    formulas = source.without([*lines, *(match.span() for match in predictions)])
    try:
        declarations = parse_statements(source.only(lines))
        declared = problem_of(
            [*declarations, Statement("objective", 0, ("minimize", ZERO))], source
        )
    except ProblemError as own:
        raise own if PAPER_SIGNS.search(formulas.text) else error from None
    if error.cause.startswith("a statement cannot start") and not PAPER_SIGNS.search(formulas.text):
        raise error
    try:
        lines_of_model = [source.only([match.span(1)]) for match in predictions]
        plain = re.sub("#.*", "", formulas.text)
        writes_stars = "*" in plain and not PAPER_SIGNS.search(plain)
        return reading.read_with_declarations(
            formulas, declarations, declared, lines_of_model, writes_stars
        )
    except ProblemError:
        if not PAPER_SIGNS.search(re.sub("#.*", "", formulas.text)):
            raise error from None
        if declared.givens or declared.indices or declared.has_matrices:
            raise
    return _pasted(source, (), None)
