"""The figure that every plot returns, and the look that they share. pyplot is never used."""

import re
from io import BytesIO
from pathlib import Path
from textwrap import fill
from typing import Any, NamedTuple

from anyascii import anyascii
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from svmsym.arguments import checked
from svmsym.files import replacing
from svmsym.language.syntax import Name
from svmsym.plots.formats import picture_format
from svmsym.plots.latex import latex_picture
from svmsym.render.dialects import SUPERSCRIPTS, Unicode
from svmsym.render.document import printable
from svmsym.render.numbers import number_text

INK, GREY, RED = "#1a1a1a", "#777777", "#c1121f"
DASHED = (0, (5, 3))
DASHES = ("solid", DASHED, (0, (1, 1.5)), (0, (6, 2, 1, 2)), (0, (3, 1, 1, 1, 1, 1)))
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
"""From Okabe and Ito's palette for colour-blind readers."""
SHAPES = "os^DvP<X>hp*"
UNDATED: dict[str, Any] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
LONGEST_TEXT = 160
write = Unicode().write


class Look(NamedTuple):
    """Shape, filling and dashes each tell series apart where colour does not."""

    colour: str
    shape: str
    face: str
    dashes: Any


def look(place: int) -> Look:
    colour = COLOURS[place % len(COLOURS)]
    face = colour if place % 2 else "white"
    return Look(colour, SHAPES[place % len(SHAPES)], face, DASHES[place % len(DASHES)])


def literal(text: str, width: int = 70) -> str:
    """A user's text as matplotlib must get it: never as math, and in letters that the font has."""
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    text = printable(text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}…")
    text = "".join(c if font.get_char_index(ord(c)) else anyascii(c) for c in text)
    # A legend passes over a label that starts with an underscore.
    return " " * text.startswith("_") + fill(text, width).replace("$", r"\$")


def short(value: Any) -> str:
    """To four digits, with 0 for round-off."""
    return number_text(round(float(value), 10), 4)


def setting_text(text: str) -> str:
    """gamma=2^-3 as γ = 2⁻³."""
    text = re.sub(r"\^(-?\d+)\b", lambda power: power[1].translate(SUPERSCRIPTS), text)
    return re.sub(r"(\w+)=", lambda name: f"{write(Name(name[1]))} = ", text)


class Picture(Figure):
    """A matplotlib figure that saves atomically, and shows itself in a notebook."""

    @checked
    def save(self, path: str | Path) -> None:
        """As PNG, SVG or PDF, by the suffix."""
        content = self.encoded(picture_format(path))
        with replacing(path, "wb") as stream:
            stream.write(content)

    def encoded(self, format: str, dpi: int = 160) -> bytes:
        # Without a fixed salt, the names within an SVG file differ from run to run.
        with rc_context({"svg.hashsalt": "svmsym"}):
            self.savefig(buffer := BytesIO(), format=format, dpi=dpi, metadata=UNDATED[format])
        return buffer.getvalue()

    def latex(self, width: float) -> str:
        """As a `picture` for pdflatex, at most `width` points wide. It needs no other file."""
        return latex_picture(self, width)

    def _repr_png_(self) -> bytes:
        return self.encoded("png", dpi=100)

    def headed(self, title: str) -> None:
        self.suptitle(literal(title, int(9 * self.get_figwidth())), fontsize=13)

    def explained(self, *panels: Axes) -> None:
        """One legend below all panels, where it hides nothing."""
        pairs = (
            pair for own in panels for pair in zip(*own.get_legend_handles_labels(), strict=True)
        )
        if entries := {label: handle for handle, label in pairs}:
            columns = max(1, int(self.get_figwidth() / (0.55 + 0.06 * max(map(len, entries)))))
            rows = -(-len(entries) // columns)
            self.legend(
                entries.values(), entries, loc="outside lower center", frameon=False, fontsize=9,
                ncols=-(-len(entries) // rows), columnspacing=1.4,
            )  # fmt: skip


def picture(width: float, height: float) -> Picture:
    layout = ConstrainedLayoutEngine(h_pad=0.07, w_pad=0.09)
    return Picture(figsize=(width, height), layout=layout, facecolor="white")


def panel(figure: Figure, *place: Any, x: str = "", y: str = "") -> Axes:
    axes = figure.add_subplot(*place)
    axes.set(xlabel=literal(x), ylabel=literal(y, 45))
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    return axes


def caption(axes: Axes, text: str, size: float = 10) -> None:
    axes.set_title("\n".join(map(literal, text.split("\n"))), fontsize=size)
