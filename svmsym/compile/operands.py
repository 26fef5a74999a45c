"""Pieces of generated code with the indices of their axes, as `einsum` combines them."""

from itertools import chain
from string import ascii_letters
from typing import NamedTuple

from svmsym.algebra.terms import Index


class Operand(NamedTuple):
    code: str
    axes: tuple[Index, ...]


def subscripts_of(operands: list[Operand], result: tuple[Index, ...]) -> str:
    letters = dict(zip(axes_of(operands), ascii_letters[8:], strict=False))
    inputs = ",".join("".join(map(letters.__getitem__, operand.axes)) for operand in operands)
    return f"{inputs}->{''.join(map(letters.__getitem__, result))}"


def axes_of(operands: list[Operand]) -> tuple[Index, ...]:
    return tuple(dict.fromkeys(axis for operand in operands for axis in operand.axes))


def connected_groups(operands: list[Operand]) -> list[list[Operand]]:
    """The operands in groups that have no axis in common."""
    groups: list[list[Operand]] = []
    for operand in operands:
        tied = [group for group in groups if not set(operand.axes).isdisjoint(axes_of(group))]
        groups = [group for group in groups if group not in tied]
        groups.append([*chain.from_iterable(tied), operand])
    return groups
