"""svmsym neuron and svmsym bounds."""

from collections.abc import Callable
from typing import Any

import click

import svmsym
from svmsym.cli.options import (
    data_option,
    given_option,
    kernel_options,
    kernel_parameters,
    noting_idle_parameters,
    output_options,
    reading_options,
    together,
)
from svmsym.cli.output import Output


@click.group()
def neuron() -> None:
    """Step through gates, the perceptron, Adaline and SGD."""


@click.group()
def bounds() -> None:
    """Work out sample sizes, risk bounds and shattering."""


def _lesson(
    group: click.Group,
    name: str,
    function: str,
    summary: str,
    example: str,
    *options: Callable[[Any], Any],
) -> None:
    """A command that hands its options to one of the package's functions, and shows the report."""

    def command(output: Output, **arguments: Any) -> None:
        output.show(getattr(svmsym, function)(**arguments))

    for option in reversed((*options, output_options())):
        command = option(command)
    text = f"{summary}\n\n\b\nExample: svmsym {group.name} {name} {example}"
    group.command(name, help=text)(command)


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> list[str]:
    return text.split(",") if text else []


def _data(required: bool = True) -> Callable[[Any], Any]:
    return together(data_option(required), reading_options)


def _unit(required: bool = False) -> Callable[[Any], Any]:
    weights = click.option(
        "--weights", required=required, metavar="W1,W2,...", callback=_numbers,
        help="The weights, one for each feature." if required else "The first weights [all 0].",
    )  # fmt: skip
    threshold = click.option(
        "--threshold", default="0", metavar="T",
        help="The threshold, with which the weighted sum is compared [0].",
    )  # fmt: skip
    return together(weights, threshold)


def _epochs(default: int) -> Callable[[Any], Any]:
    return click.option(
        "--epochs", default=default, help=f"The most passes over the data [{default}]."
    )


_fixed = click.option("--fixed-threshold", is_flag=True, help="Learn the weights only.")
_delta = click.option(
    "--delta", default="0.05", metavar="P", help="The probability that the bound fails [0.05]."
)

_lesson(
    neuron,
    "gate",
    "gate",
    "McCulloch-Pitts units for a Boolean function.\n\n"
    "FUNCTION is and, or, not, nand, nor, xor, or a truth table's last column, such as 0110.",
    "xor",
    click.argument("function"),
)
_lesson(
    neuron,
    "unit",
    "threshold_unit",
    "What a unit with given weights makes of each point.",
    "--weights 1,1 --threshold 2",
    _unit(required=True),
    _data(required=False),
)
_lesson(
    neuron,
    "perceptron",
    "perceptron",
    "The perceptron rule, step by step.",
    "--data points.csv",
    _data(),
    click.option("--rate", default="1", metavar="R", help="The learning rate [1]."),
    _unit(),
    _fixed,
    _epochs(100),
    click.option("--kernel", metavar="KERNEL", help="Run the kernel perceptron with this kernel."),
    kernel_parameters,
    noting_idle_parameters("kernel", "linear"),
)
_lesson(
    neuron,
    "adaline",
    "adaline",
    "Adaline's delta rule, step by step.",
    "--data points.csv",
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
    "--data points.csv --set C=10",
    _data(),
    given_option,
    _epochs(100),
    click.option("--seed", type=click.IntRange(min=0), default=0, help="The shuffle's seed [0]."),
)
_lesson(
    bounds,
    "pac",
    "pac_bound",
    "The samples that suffice for a given error.\n\nGive --hypotheses or --vc-dimension.",
    "--epsilon 0.1 --hypotheses 3^10",
    click.option("--epsilon", required=True, metavar="E", help="The error allowed."),
    _delta,
    click.option("--hypotheses", metavar="H", help="The size of a finite class of hypotheses."),
    click.option("--vc-dimension", metavar="H", help="The VC dimension of any other class."),
)
_lesson(
    bounds,
    "risk",
    "risk_bound",
    "The VC bound on the true risk.",
    "--samples 1000 --vc-dimension 3",
    click.option("--samples", required=True, metavar="N", help="The number of training points."),
    click.option("--vc-dimension", required=True, metavar="H", help="The model's VC dimension."),
    click.option("--empirical-risk", default="0", metavar="R", help="The training error [0]."),
    _delta,
)
_lesson(
    bounds,
    "margin",
    "radius_margin",
    "The radius-margin bound of separable data.",
    "--data points.csv",
    _data(),
    kernel_options("linear", has_problem=False),
    _delta,
)
_lesson(
    bounds,
    "shatter",
    "shatter",
    "Whether hyperplanes give the points every labelling.\n\n"
    "The table has up to 10 points and no label: each column is a coordinate.",
    "--data corners.csv",
    _data(),
    kernel_options("linear", has_problem=False),
)
