"""What the reader tells the writer: its assumptions, and the two readings of an ambiguity."""

from dataclasses import replace

from svmsym.language import syntax
from svmsym.language.paper.tokens import Token
from svmsym.language.source import ProblemError, Source
from svmsym.language.syntax import Apply, Node
from svmsym.language.writer import write


class Notes(dict[str, None]):
    """Sentences in the order in which they came up, each once."""

    def add(self, sentence: str) -> None:
        self[sentence] = None


def shown(node: Node) -> str:
    """A tree whose shapes are not known yet, much as a problem file would spell it."""

    def plain(part: Node) -> Node:
        match part := syntax.map_children(part, plain):
            case Apply("·", (factor,)):
                return factor
            case Apply("length"):
                return replace(part, head="abs")
            case Apply("T", (base,)):
                return Apply("^", (base, syntax.Name("T")))
        return part

    return write(plain(node))


def unreadable(source: Source, word: Token) -> ProblemError:
    fix = "Say it with a formula. If it is only a comment, delete it."
    return source.error(word.at, f"cannot read the word {word.spelt or word.text}", fix)


def two_readings(source: Source, at: int, first: Node, second: Node) -> ProblemError:
    message = f"this can be read as {shown(first)} or as {shown(second)}"
    return source.error(at, message, "Write the one that you mean.")
