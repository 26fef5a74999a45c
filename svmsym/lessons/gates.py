"""McCulloch–Pitts units, and a network of them for any truth table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from svmsym.arguments import checked
from svmsym.errors import InputError
from svmsym.explain.steps import Check
from svmsym.lessons.lead_up import FigureReport
from svmsym.render.document import Block, Heading, Table, paragraph

MAX_INPUTS = 6
GATES = {"and": "0001", "or": "0111", "not": "10", "nand": "1110", "nor": "1000", "xor": "0110"}


@dataclass(frozen=True)
class Unit:
    """Fires if `threshold` or more of its excitatory inputs are on, and no inhibitory one is."""

    excitatory: tuple[int, ...]
    inhibitory: tuple[int, ...]
    threshold: int

    def __call__(self, inputs: Sequence[int]) -> int:
        is_inhibited = any(inputs[k] for k in self.inhibitory)
        return int(sum(inputs[k] for k in self.excitatory) >= self.threshold and not is_inhibited)


@dataclass(frozen=True, repr=False)
class Gate(FigureReport):
    """The `output` unit reads the `hidden` units, or the inputs if there are none."""

    hidden: tuple[Unit, ...]
    output: Unit
    inputs: tuple[tuple[int, ...], ...]
    wanted: tuple[int, ...]

    def __call__(self, inputs: Sequence[int]) -> int:
        return self.output([unit(inputs) for unit in self.hidden] or inputs)

    @property
    def outputs(self) -> tuple[int, ...]:
        return tuple(map(self, self.inputs))

    def blocks(self) -> Iterator[Block]:
        yield Heading("McCulloch-Pitts gate", level=1)
        rule = "A unit fires if its excitatory inputs reach the threshold and no inhibitor is on."
        plan = (
            "No one unit gives this table. Each row of value 1 has a unit, and one takes their OR."
            if self.hidden
            else "One unit gives this table."
        )
        yield paragraph(f"{rule} {plan}")
        units = [(f"h{k + 1}", unit, "x") for k, unit in enumerate(self.hidden)]
        units.append(("output", self.output, "h" if self.hidden else "x"))
        yield Table(
            ("unit", "excitatory", "inhibitory", "threshold"),
            tuple(
                (name, _named(u.excitatory, source), _named(u.inhibitory, source), str(u.threshold))
                for name, u, source in units
            ),
        )
        header = (*(f"x{k + 1}" for k in range(len(self.inputs[0]))), "output")
        yield Table(header, tuple(tuple(map(str, (*row, self(row)))) for row in self.inputs))
        yield Check("the network gives the truth table", self.outputs == self.wanted)


def _named(places: Sequence[int], letter: str) -> str:
    return " ".join(f"{letter}{k + 1}" for k in places) or "none"


@checked
def gate(function: str) -> Gate:
    """Units for and, or, not, nand, nor, xor, or a truth table's last column, such as "0110".

    The rows of a table are in counting order: 00, 01, 10, 11.
    """
    column = GATES.get(function.lower(), function)
    count = len(column).bit_length() - 1
    if set(column) - {"0", "1"} or not 1 <= count <= MAX_INPUTS or len(column) != 2**count:
        raise InputError(
            f"a gate is {', '.join(GATES)}, or a truth table's last column: 2, 4, … or "
            f"{2**MAX_INPUTS} digits such as 0110"
        )
    inputs, wanted = tuple(product((0, 1), repeat=count)), tuple(map(int, column))
    for roles, threshold in product(product((None, 1, 0), repeat=count), range(count + 1)):
        unit = _unit(roles, threshold)
        if all(unit(row) == value for row, value in zip(inputs, wanted, strict=True)):
            return Gate((), unit, inputs, wanted)
    hidden = tuple(_unit(row, sum(row)) for row, value in zip(inputs, wanted, strict=True) if value)
    return Gate(hidden, _unit([1] * len(hidden), 1), inputs, wanted)


def _unit(roles: Sequence[int | None], threshold: int) -> Unit:
    """An input's role is 1 to excite, 0 to inhibit, and None to do nothing."""
    excitatory, inhibitory = (tuple(k for k, r in enumerate(roles) if r == on) for on in (1, 0))
    return Unit(excitatory, inhibitory, threshold)
