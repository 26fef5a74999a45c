"""From a text to a `Problem`, pass by pass."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

from svmsym.language.checker import problem_of
from svmsym.language.habits import Habits, Spelling
from svmsym.language.paper.clauses import clauses_of, read_tokens
from svmsym.language.paper.definitions import with_constants, write_out_definitions
from svmsym.language.paper.draft import Draft, Known, Line
from svmsym.language.paper.families import (
    part_namesakes,
    read_entries,
    read_stacked,
    require_no_places,
    spread_bounds,
    write_out_short_range,
)
from svmsym.language.paper.fitting import fit
from svmsym.language.paper.forms import parse_form
from svmsym.language.paper.formulas import FormulaReader
from svmsym.language.paper.labels import assume_signs
from svmsym.language.paper.layout import Layout
from svmsym.language.paper.outline import outline
from svmsym.language.paper.prediction import predicted
from svmsym.language.paper.remarks import Notes
from svmsym.language.paper.sets import Sets
from svmsym.language.paper.shapes import count_axes
from svmsym.language.paper.sizes import settle_sizes
from svmsym.language.paper.squares import read_square
from svmsym.language.paper.statements import statements
from svmsym.language.paper.tokens import Tokens
from svmsym.language.paper.unknowns import settle_unknowns
from svmsym.language.paper.vocabulary import GREEK_NAMES
from svmsym.language.paper.weights import assume_weights
from svmsym.language.paper.words import ABBREVIATIONS
from svmsym.language.parser import Statement
from svmsym.language.problem import Problem
from svmsym.language.source import Source
from svmsym.language.syntax import Name, Node, Relation

LABELS = re.compile(r"(?m)^ *(\w+(?:\[[\w, ]*\])?(?:, *\w+(?:\[[\w, ]*\])?)*):")
"""The multipliers before the colon of a constraint in a problem file, as in lo[k], hi[k]: …"""
NAME = re.compile(r"\b(?!minimi|maximi|st\b)[A-Za-z]\w+")


def read_paper(source: Source, find: Sequence[str] = ()) -> Problem:
    """`find` names the unknowns, in place of those that the text names."""
    return _problem(source, Known(), find)


def read_dual(source: Source, primal: Problem) -> Problem:
    """Every name that is neither a given of the primal nor defined is an unknown of the dual."""
    symbols = {
        n: s for n, s in primal.symbols.items() if s.role in ("given", "size") and n.isidentifier()
    }
    return _problem(source, Known(symbols, is_dual=True, sets=primal.sets))


def read_with_declarations(
    source: Source,
    declarations: Sequence[Statement],
    declared: Problem,
    predictions: Sequence[Source],
    writes_stars: bool,
) -> Problem:
    """The formulas of a problem file. `declared` is the problem that has its declarations alone."""
    letters = {name.name for s in declarations if s.kind == "index" for name in s.parts[0]}
    indices = {letter: size for letter, size in declared.indices.items() if letter in letters}
    known = Known(declared.symbols, indices, is_complete=True)
    at_new_point = {
        name: symbol._replace(sets=symbol.sets[1:])
        for name, symbol in known.symbols.items()
        if symbol.role == "given" and len(symbol.axes) > 1 and len(symbol.sets) > symbol.rank
    }
    predicting = replace(known, symbols={**known.symbols, **at_new_point})
    lines = [
        Statement("predict", 0, (read_formula(line, predicting).tree,)) for line in predictions
    ]
    return _problem(source, known, others=[*declarations, *lines], writes_stars=writes_stars)


class Formula(NamedTuple):
    """A tree as the parser of problem files gives it, and the set of each index that it has."""

    tree: Node
    indices: Mapping[str, str]


def read_formula(source: Source, known: Known) -> Formula:
    """One expression or one chain of relations, all of whose names are known."""
    known = replace(known, is_complete=True)
    tokens, reader = _tokens(source, known)
    if not tokens:
        raise source.error(len(source.text), "there is no formula")
    tree = reader.read(parse_form(tokens, source))
    draft = (
        Draft(reader, lines=[Line(tree)]) if isinstance(tree, Relation) else Draft(reader, "", tree)
    )
    layout = settled(draft, known)
    return Formula(draft.lines[0].chain if draft.lines else draft.objective, layout.indices)


def _problem(
    source: Source,
    known: Known,
    find: Sequence[str] = (),
    others: Sequence[Statement] = (),
    writes_stars: bool = False,
) -> Problem:
    labels = [name for start in LABELS.findall(source.text) for name in NAME.findall(start)]
    labels *= known.is_complete
    names = [name for name in find if re.fullmatch("[A-Za-z]{2,}", name)] + labels
    tokens, reader = _tokens(source, known, [name for name in names if name not in GREEK_NAMES])
    reader.writes_stars = writes_stars
    declared = [name for name, symbol in known.symbols.items() if symbol.role == "unknown"]
    listed = dict.fromkeys(declared or map(_name_in, find), 0)
    draft = outline(clauses_of(tokens, reader.indices, source), reader, listed, known.is_complete)
    layout = settled(draft, known)
    assume_signs(layout)
    assume_weights(layout)
    prediction = None if known.is_complete or known.is_dual else predicted(layout)
    problem = problem_of([*others, *statements(layout, prediction)], source.whole or source)
    return replace(
        problem,
        habits=_habits(draft, problem),
        assumptions=tuple(reader.notes),
        unsigned_squares=tuple(draft.unsigned_squares),
    )


def _tokens(
    source: Source, known: Known, names: Sequence[str] = ()
) -> tuple[Tokens, FormulaReader]:
    notes = Notes()
    tokens, indices = read_tokens(source, notes, [*known.symbols, *names], known.indices)
    reader = FormulaReader(
        source,
        indices,
        {*known.symbols, *(f"{name}_" for name in known.symbols), *value_letters(tokens)},
    )
    reader.notes, reader.ranges.sets = notes, known.sets
    return tokens, reader


def _name_in(text: str) -> str:
    """The name that `find` spells, in any notation."""
    if text.isascii() and text.isalpha() and text not in ABBREVIATIONS:
        return text
    source = Source(text, "the unknowns")
    tokens, indices = read_tokens(source, Notes())
    clauses = clauses_of(tokens, indices, source)
    tree = (
        FormulaReader(source, indices, ()).read(clauses[0].form)
        if len(clauses) == 1 and clauses[0].form
        else None
    )
    return getattr(tree, "name", text)


def value_letters(tokens: Tokens) -> Iterator[str]:
    """The letters that stand somewhere as a factor would, and so are no functions.

    One that has a subscript there gets a trailing _.
    """
    place = 0
    while place < len(tokens):
        token, has_subscript = tokens[place], tokens.kinds(place + 1, "sub")
        is_small = tokens.kinds(place - 1, "sup") or tokens.kinds(
            place - 2, "sup", "{", "letter", "}"
        )
        place = tokens.closing(place + 2) + 1 if has_subscript else place + 1
        after = tokens.get(place)
        is_factor = after.kind not in ("sup", "word") and after.text not in ("(", ":")
        if token.kind == "letter" and is_factor and not is_small and token.font != "blackboard":
            yield token.text + "_" * has_subscript


def settled(draft: Draft, known: Known) -> Layout:
    write_out_definitions(draft, known)
    require_no_places(draft)
    read_stacked(draft)
    settle_unknowns(draft, known)
    write_out_short_range(draft)
    part_namesakes(draft, known)
    spread_bounds(draft)
    read_entries(draft, known)
    draft.rewrite(lambda tree: with_constants(tree, draft, known))
    for name in list(draft.unknowns) * (not known.is_complete):
        read_square(draft, name)
    fixed = {
        size for s in known.symbols.values() for size in (s.name,) * (s.role == "size") + s.sets
    }
    sets = Sets(draft.reader.source, fixed, is_strict=known.is_complete)
    layout = Layout(draft, known, count_axes(draft, known), sets)
    fit(layout)
    settle_sizes(layout)
    draft.rewrite(layout.with_letters)
    for line in draft.lines:
        line.multipliers = tuple(cast(Name, layout.with_letters(name)) for name in line.multipliers)
    for member in layout.index_members():
        layout.letter_over(sets.size_of(member))
    return layout


def _habits(draft: Draft, problem: Problem) -> Habits:
    spelt = draft.reader.names.spellings.values()
    spellings = tuple(s for s in spelt if s.name in problem.symbols and s != Spelling(s.name))
    vectors = [
        s
        for s in spellings
        if s.font and (problem.symbols[s.name].is_vector or problem.symbols[s.name].rank)
    ]
    return Habits(
        font=vectors[0].font if vectors else "", spellings=spellings, **draft.reader.habits
    )
