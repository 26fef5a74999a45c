"""svmsym neuron and svmsym bounds."""

from collections.abc import Callable
from typing import Any

import click

import svmsym
from svmsym.cli.options import (
    given_option,
    kernel_options,
    kernel_parameters,
    noting_idle_parameters,
    output_options,
    reading_options,
)
from svmsym.cli.output import Output


@click.group()
def neuron() -> None:
    """Step through gates, the perceptron, Adaline and SGD."""


@click.group()
def bounds() -> None:
    """Work out sample sizes, risk bounds and shattering."""


def _lesson(
    group: click.Group, name: str, function: str, summary: str, *options: Callable[[Any], Any]
) -> None:
    """A command that hands its options to one of the package's functions, and shows the report."""

    def command(output: Output, **arguments: Any) -> None:
        output.show(getattr(svmsym, function)(**arguments))

    for option in reversed((*options, output_options())):
        command = option(command)
    group.command(name, help=summary)(command)


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> list[str]:
    return text.split(",") if text else []


def _data(required: bool = True) -> Callable[[Any], Any]:
    file = click.option("--data", "-d", required=required, metavar="FILE", help="The points.")
    return lambda command: file(reading_options(command))


def _unit(required: bool = False) -> Callable[[Any], Any]:
    weights = click.option(
        "--weights", required=required, metavar="W1,W2,...", callback=_numbers,
        help="One for each feature.",
    )  # fmt: skip
    threshold = click.option("--threshold", default="0", metavar="T", help="Theta [0].")
    return lambda command: weights(threshold(command))


def _epochs(default: int) -> Callable[[Any], Any]:
    return click.option(
        "--epochs", default=default, help=f"The most passes over the data [{default}]."
    )


_fixed = click.option("--fixed-threshold", is_flag=True, help="Learn the weights only.")
_delta = click.option("--delta", default="0.05", metavar="P", help="The chance of failure [0.05].")

_lesson(
    neuron,
    "gate",
    "gate",
    "McCulloch-Pitts units for a Boolean function.\n\n"
    "FUNCTION is and, or, not, nand, nor, xor, or a truth table's last column, such as 0110.",
    click.argument("function"),
)
_lesson(
    neuron,
    "unit",
    "threshold_unit",
    "What a unit with given weights makes of each point.",
    _unit(required=True),
    _data(required=False),
)
_lesson(
    neuron,
    "perceptron",
    "perceptron",
    "The perceptron rule, step by step.",
    _data(),
    click.option("--rate", default="1", metavar="R", help="The learning rate [1]."),
    _unit(),
    _fixed,
    _epochs(100),
    click.option("--kernel", metavar="KERNEL", help="A name or formula, for the kernel form."),
    kernel_parameters,
    noting_idle_parameters("kernel", "linear"),
)
_lesson(
    neuron,
    "adaline",
    "adaline",
    "Adaline's delta rule, step by step.",
    _data(),
    click.option("--rate", metavar="R", help="The learning rate [one that is stable]."),
    _unit(),
    _fixed,
    _epochs(20),
)
_lesson(
    neuron,
    "sgd",
    "sgd",
    "Stochastic gradient descent, beside the dual's optimum.",
    _data(),
    given_option,
    _epochs(100),
    click.option("--seed", type=click.IntRange(min=0), default=0, help="Of the shuffling [0]."),
)
_lesson(
    bounds,
    "pac",
    "pac_bound",
    "The samples that suffice for a given error.",
    click.option("--epsilon", required=True, metavar="E", help="The error allowed."),
    _delta,
    click.option("--hypotheses", metavar="H", help="The size of a finite class, as in 3^10."),
    click.option("--vc-dimension", metavar="H", help="That of any other class."),
)
_lesson(
    bounds,
    "risk",
    "risk_bound",
    "The VC bound on the true risk.",
    click.option("--samples", required=True, metavar="N", help="The number of training points."),
    click.option("--vc-dimension", required=True, metavar="H", help="That of the class."),
    click.option("--empirical-risk", default="0", metavar="R", help="The training error [0]."),
    _delta,
)
_lesson(
    bounds,
    "margin",
    "radius_margin",
    "The radius-margin bound of separable data.",
    _data(),
    kernel_options("linear"),
    _delta,
)
_lesson(
    bounds,
    "shatter",
    "shatter",
    "Whether hyperplanes give the points every labelling.",
    _data(),
    kernel_options("linear"),
)
