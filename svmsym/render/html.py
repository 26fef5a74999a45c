"""A document as HTML with MathML. It loads nothing and runs nothing."""

import re
from base64 import b64encode
from collections.abc import Iterator
from html import escape

from svmsym.explain.steps import Prose, prose
from svmsym.language.syntax import Node, children
from svmsym.render.document import (
    Block,
    Document,
    Formulas,
    Heading,
    Illustration,
    Paragraph,
    Table,
    check_text,
    continues,
    hangs,
    premises_of,
    printable,
    range_of,
)
from svmsym.render.mathml import MathML

PRINTER = MathML()
STYLE = """
.svmsym { line-height: 1.5; overflow-wrap: break-word }
.svmsym math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", math;
  font-size: 1.08em }
.svmsym .formulas { display: grid; grid-template-columns: auto 1fr; align-items: baseline;
  margin: .4em 0 .4em 3%; padding: .2em 0; overflow: auto hidden }
.svmsym .formulas math { padding: .3em 0 }
.svmsym .word { font-style: italic }
.svmsym .left { grid-column: 1; text-align: right }
.svmsym .label { display: inline-flex; flex-direction: column; align-items: center;
  padding-right: 1.2em }
.svmsym .over { font-size: .75em; line-height: 1; white-space: nowrap }
.svmsym .formulas .over math { padding: 0 }
.svmsym .tag { grid-column: 3; padding-left: 1em; text-align: right }
.svmsym .line { padding-left: 2em; text-indent: -2em }
.svmsym .line * { text-indent: 0 }
.svmsym .remark { display: inline-block; margin-left: 1.5em; opacity: .8 }
.svmsym .check { margin: .3em 0; font-size: .85em; opacity: .7 }
.svmsym .failed { color: #c62828; font-weight: bold; opacity: 1 }
.svmsym figure { margin: 1em 0; text-align: center; font-size: .9em; break-inside: avoid }
.svmsym figure img { max-width: 100% }
.svmsym .table { overflow-x: auto; margin: 1em 0 1em 3% }
.svmsym :is(.table, .formulas)::-webkit-scrollbar { height: 6px }
.svmsym :is(.table, .formulas)::-webkit-scrollbar-thumb { background: #8888; border-radius: 3px }
.svmsym table { border-collapse: collapse; border-block: 1.5px solid; table-layout: auto }
.svmsym th { border-bottom: 1px solid; font-weight: normal }
.svmsym th, .svmsym td { padding: .15em .7em; text-align: left }
.svmsym .number { text-align: right; white-space: nowrap }
.svmsym .long { text-align: right; overflow-wrap: anywhere; min-width: 7em }
.svmsym .table:has(td:nth-child(5)) :is(th, td) { padding-inline: .4em }
@media (max-width: 34em) {
  .svmsym .formulas { display: block; margin-left: 0 }
  .svmsym .left { text-align: left }
  .svmsym .line { padding-left: 1.5em; text-indent: -.75em }
  .svmsym .remark { margin-left: .75em }
  .svmsym .table { margin-left: 0; font-size: .85em }
}
"""
"""For a fragment, which takes its face and colours from the page around it."""
PAGE_STYLE = """
:root { color-scheme: light dark }
body { max-width: 46em; margin: 2em auto; padding: 0 1em;
  font: 1.1rem "Palatino Linotype", Palatino, Charter, "Bitstream Charter", Georgia, serif }
h1 { font-size: 1.7em; line-height: 1.2 }
h2 { font-size: 1.2em; margin: 1.6em 0 .4em }
h3 { font-size: 1em }
h1, h2, h3 { break-after: avoid }
@media (max-width: 34em) { body { font-size: 1rem; padding: 0 .6em } }
@media print { body { font-size: 11pt; margin: 0 auto } }
"""
LONG_NUMBER = re.compile(r"[\d /]{18}")
"""Such a number may go on in the next line, where a word or a short number stays whole."""
MARKS = {True: "✓", False: "✗ Failed:", None: "– Not run:"}


def html_body(document: Document) -> str:
    """The markup alone, for a page that has `STYLE` already."""
    # The last two classes keep a notebook's MathJax from reading $…$ in a title as a formula.
    opening = '<div class="svmsym mathjax_ignore tex2jax_ignore">\n'
    return opening + "\n".join(map(_block, document)) + "\n</div>\n"


def render_html(document: Document, standalone: bool = True) -> str:
    body = html_body(document)
    if not standalone:
        return f"<style>{STYLE}</style>\n{body}"
    title = next((block.text for block in document if isinstance(block, Heading)), "svmsym")
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{_prose((title,))}</title>\n<style>{PAGE_STYLE}{STYLE}</style>\n</head>\n"
        f"<body>\n{body}</body>\n</html>\n"
    )


def _prose(text: Prose, display: bool = False) -> str:
    return "".join(
        escape(printable(p)) if isinstance(p, str) else "".join(PRINTER.elements(p, display))
        for p in text
    )


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"<h{level}>{_prose((text,))}</h{level}>"
        case Paragraph(text):
            return f"<p>{_prose(text)}</p>"
        case Formulas():
            return '<div class="formulas">\n' + "\n".join(_lines(block)) + "\n</div>"
        case Illustration(caption, draw):
            words, svg = _prose((caption,)), b64encode(draw().encoded("svg")).decode()
            image = f'<img alt="{words}" src="data:image/svg+xml;base64,{svg}">'
            return f"<figure>{image}<figcaption>{words}</figcaption></figure>"
        case Table():
            numeric = block.numeric
            rows = [_row(block.header, "th", numeric)] * any(block.header)
            rows += [_row(row, "td", numeric) for row in block.rows]
            return '<div class="table"><table>\n' + "\n".join(rows) + "\n</table></div>"
    kind = "check failed" if block.passed is False else "check"
    return f'<p class="{kind}">{MARKS[block.passed]} {_prose((check_text(block),))}</p>'


def _lines(block: Formulas) -> Iterator[str]:
    is_hanging = hangs(block.lines)
    for formula, number in zip(block.lines, block.numbers, strict=True):
        elements = PRINTER.elements(formula.node, display=True)
        below = f'<span class="over">{_prose((formula.over,))}</span>' if formula.over else ""
        left = f'<span class="label">{_prose((formula.label,))}{below}</span>' * bool(formula.label)
        if is_hanging and not continues(formula):
            left = elements.pop(0)
        elif premises := premises_of(block.lines) and PRINTER.elements(
            children(formula.node)[0], True
        ):
            left, elements = "".join(premises), elements[len(premises) :]
        remarks = [indices] if (indices := range_of(formula)) else []
        remarks += [prose("({})", formula.note)] * bool(formula.note)
        elements += (f'<span class="remark">{_prose(remark)}</span>' for remark in remarks)
        yield f'<div class="left">{left}</div><div class="line">{"".join(elements)}</div>'
        if number:
            yield f'<div class="tag">{number}</div>'


def _row(cells: Prose, tag: str, numeric: list[bool]) -> str:
    def written(cell: str | Node, is_numeric: bool) -> str:
        is_long = isinstance(cell, str) and LONG_NUMBER.search(cell)
        kind = ' class="long"' if is_long else ' class="number"' * is_numeric
        return f"<{tag}{kind}>{_prose((cell,), display=True)}</{tag}>"

    return f"<tr>{''.join(map(written, cells, numeric))}</tr>"
