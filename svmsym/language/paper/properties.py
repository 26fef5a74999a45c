"""Words whose sense depends on the unknowns: "all variables ≥ 0", or "C is the user's choice"."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from svmsym.language.paper.calls import FEATURE_MAPS
from svmsym.language.paper.domains import OPPOSITE
from svmsym.language.paper.draft import Draft, Line
from svmsym.language.paper.indices import USUAL_SIZES
from svmsym.language.paper.remarks import shown, unreadable
from svmsym.language.paper.trees import substituted
from svmsym.language.paper.vocabulary import COPULAS, DEFINITENESS, EVERY_UNKNOWN, SIGN_WORDS
from svmsym.language.syntax import ZERO, Name, Relation, names_in

GIVEN_NOUNS = ("constant", "constants", "hyperparameter", "hyperparameters", "parameter")
WEIGHT_WORDS = ("penalty", "regularisation", "regularization", "tuning")


def bound_every_unknown(draft: Draft) -> None:
    names = ", ".join(draft.unknowns)
    for line in draft.common:
        draft.reader.notes.add(f"The bound on all variables is put on {names}.")
        for name in draft.unknowns:
            chain = substituted(line.chain, {EVERY_UNKNOWN: Name(name, at=line.chain.at)}, {})
            assert isinstance(chain, Relation)
            draft.lines.append(replace(line, chain=chain, conditions=[*line.conditions]))


def require_glossed_givens(draft: Draft) -> None:
    """What a given stands for cannot change the problem, but what is said of an unknown can.

    So can words on a name that no formula uses, or on the e and I that have a meaning by custom.
    """
    chains = (line.chain for line in draft.lines if names_in(line.chain) & set(draft.unknowns))
    used = {name for tree in (draft.objective, *chains) for name in names_in(tree)}
    is_mapped = re.search(r"\b(feature|map)", draft.reader.source.text)
    givens = used.union(draft.size_names(), USUAL_SIZES, FEATURE_MAPS if is_mapped else ())
    for name, word in draft.glossed:
        is_custom = name in ("e", "I") and not draft.facts[name].kind
        if name not in givens or name in draft.unknowns or is_custom:
            raise unreadable(draft.reader.source, word)
        draft.reader.notes.add(f"The words that explain {name} are passed over.")


def require_stated_signs(draft: Draft) -> None:
    """Words that describe no name are passed over only if a formula says the same."""
    for tokens in draft.unattached:
        words = [token.text for token in tokens]
        word = next(token for token in reversed(tokens) if token.text in SIGN_WORDS)
        is_cone, unknowns = word.text in DEFINITENESS, set(draft.unknowns)
        if is_cone and "kernel" in words:  # That is what a kernel is.
            continue
        if set(WEIGHT_WORDS) & set(words) and set(GIVEN_NOUNS) & set(words):
            continue  # The weight of a term is a given, and is taken to be positive anyway.
        stated = dict(bound for line in draft.lines for bound in _signs(line, is_cone))
        is_title = word.at < draft.objective.at and not set(COPULAS) & set(words)
        if set(GIVEN_NOUNS) & set(words):
            meant = stated.keys() - unknowns
        elif is_cone:
            meant = set(stated)
        elif is_title or len(words) == 1 or {"slack", "slacks"} & set(words):
            meant = stated.keys() & unknowns
        else:
            meant = unknowns if unknowns <= stated.keys() else set()
        if not meant:
            example = "P is positive definite" if is_cone else "w >= 0"
            message = f"it is not clear which names are {word.text}"
            fix = f"Name them in its place, as in `{example}`. If it is only a comment, delete it."
            raise draft.reader.source.error(word.at, message, fix)
        names = ", ".join(stated[name] for name in stated if name in meant)
        draft.reader.notes.add(f"The word {word.text} only repeats the sign given to {names}.")


def _signs(line: Line, is_cone: bool) -> Iterator[tuple[str, str]]:
    """The names that a line puts at 0 or above, each as it is written there."""
    above = (">>", "≻") if is_cone else (">=", ">", ">>", "≻")
    for (left, right), sign in zip(pairwise(line.chain.sides), line.chain.relations, strict=True):
        for name, limit, own in ((left, right, sign), (right, left, OPPOSITE.get(sign))):
            if isinstance(name, Name) and limit == ZERO and own in above:
                yield name.name, shown(name)
