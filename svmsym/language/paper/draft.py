"""A problem as the text has it, before its shapes, index sets and assumptions are settled."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from svmsym.language.paper.context import Definition
from svmsym.language.paper.formulas import FormulaReader
from svmsym.language.paper.ranges import Ranged
from svmsym.language.paper.tokens import Token
from svmsym.language.paper.trees import arity, uses
from svmsym.language.problem import Symbol
from svmsym.language.syntax import ZERO, Apply, Name, Node, Relation, names_in, walk


@dataclass(frozen=True)
class Known:
    """The names that are declared outside the text, and the set of each declared index."""

    symbols: Mapping[str, Symbol] = field(default_factory=dict)
    indices: Mapping[str, str] = field(default_factory=dict)
    is_complete: bool = False
    """Whether the text may use no other name."""
    is_dual: bool = False
    """Whether the text is a dual, and these are the givens of its primal."""
    sets: Collection[str] = ()
    """The sets of that primal."""


@dataclass
class Line:
    """A relation, with the sizes and the conditions of the indices that it leaves free.

    It `is_remark` after "where", and `is_early` before the objective. It `is_mentioned` if a
    sentence may only speak of it. For each side, `seams` has the places at which it may have lost
    a line break.
    """

    chain: Relation
    sizes: dict[str, str] = field(default_factory=dict)
    conditions: list[Node] = field(default_factory=list)
    multipliers: tuple[Name, ...] = ()
    is_remark: bool = False
    is_early: bool = False
    is_mentioned: bool = False
    seams: tuple[tuple[int, ...], ...] = ()


@dataclass
class Facts:
    """What the text says of a name, or what is assumed of it.

    `shape` has the sizes of ℝ^(m×n), with "" for one without a name, and holds for the name with
    `count` indices. `hint` is the rank that a word such as "matrix" suggests.
    """

    kind: str = ""
    structure: str = ""
    within: str = ""
    shape: tuple[str, ...] | None = None
    count: int = 0
    hint: int | None = None
    bounds: list[tuple[str, Node]] = field(default_factory=list)
    default: Node | None = None


@dataclass
class Draft:
    """`listed` are the unknowns as the text names them, each with its place."""

    reader: FormulaReader
    sense: str = ""
    objective: Node = ZERO
    lines: list[Line] = field(default_factory=list)
    listed: dict[str, int] = field(default_factory=dict)
    facts: defaultdict[str, Facts] = field(default_factory=lambda: defaultdict(Facts))
    sizes: dict[str, str] = field(default_factory=dict)
    """Those of the indices whose range stands apart from any constraint."""
    definitions: dict[str, Definition] = field(default_factory=dict)
    parameters: list[Name] = field(default_factory=list)
    """The w and b of an objective that is called J(w, b)."""
    unknowns: list[str] = field(default_factory=list)
    is_file: bool = False
    """In a problem file, an index that is left free runs over its whole set."""
    named_sizes: set[str] = field(default_factory=set)
    unsigned_squares: list[str] = field(default_factory=list)
    common: list[Line] = field(default_factory=list)
    """The bounds on "all variables"."""
    unattached: list[list[Token]] = field(default_factory=list)
    """The runs of words that state a sign, but describe no name."""
    glossed: list[tuple[str, Token]] = field(default_factory=list)
    """Each word that is not known, after a name that it explains."""

    def trees(self) -> Iterator[Node]:
        yield self.objective
        for line in self.lines:
            yield from (line.chain, *line.conditions)

    def size_names(self) -> set[str]:
        """The names that end a range, or give the length of a vector."""
        sums = (p for tree in self.trees() for p in walk(tree) if isinstance(p, Ranged))
        found = {*self.sizes.values(), *(size for part in sums for size in part.sizes)}
        found.update(size for line in self.lines for size in line.sizes.values())
        found.update(size for f in self.facts.values() for size in (*(f.shape or ()), f.within))
        self.named_sizes |= {size for size in found if size.isidentifier()}
        return self.named_sizes

    def has_data(self) -> bool:
        """Whether some name has an index that no number ends."""
        is_indexed = any(arity(use) for use in uses(*self.trees()))
        return (
            is_indexed
            and bool(self.size_names())
            and len(names_in(Apply("+", tuple(self.trees()))) - self.size_names()) > 1
        )

    def rewrite(self, change: Callable[[Node], Node]) -> None:
        self.objective = change(self.objective)
        for line in self.lines:
            line.chain = replace(line.chain, sides=tuple(map(change, line.chain.sides)))
            line.conditions = [change(condition) for condition in line.conditions]
