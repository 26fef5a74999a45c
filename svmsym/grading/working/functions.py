"""The functions of a working: L, the dual function and their derivatives each become one name."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from svmsym.language.paper.tokens import SCRIPTS, Token, Tokens, made
from svmsym.language.paper.vocabulary import words
from svmsym.language.problem import Problem

VALUE, SLOPE, OPTIMUM = "Lvalue", "dLd", "Lbest"
"""The names that stand for L or the dual function, for ∂L/∂ before a name, and for p* or d*."""
VALUE_LETTERS = words("g q D W J")
"""Even without arguments these name the dual function, unless they are in use as factors."""


@dataclass(frozen=True)
class FunctionNames:
    """`factors` are the letters that stand somewhere inside a formula without a bracket."""

    problem: Problem
    indices: Collection[str]
    factors: Collection[str]

    def named(self, side: Tokens) -> Tokens:
        """L(w, b, α) and g(α) become one name, and w(α) becomes w. `spelt` keeps the letter."""
        done, place = Tokens(), 0
        while place < len(side):
            token, start = side[place], after_scripts(side, place)
            end = _after_arguments(side, start, is_any=token.text == "L")
            is_whole = end == len(side) and all(t.kind == "add" for t in done)
            is_small = side.get(place - 1).kind in SCRIPTS or side.kinds(place - 2, "sub", "{")
            name = ""
            if token.kind == "letter" and not is_small and not token.text.startswith(SLOPE):
                name = self._name(token.text, side[place + 1 : start], side[start:end], is_whole)
            if name in (VALUE, OPTIMUM):
                done.append(replace(token, text=name, marks=(), font="", spelt=token.text))
            else:
                done += side[place:start] if name else [token]
            place = end if name else place + 1
        return done

    def _name(self, letter: str, scripts: list[Token], bracket: list[Token], is_whole: bool) -> str:
        """What a letter with these scripts and arguments stands for, if it is a function."""
        symbols, small = self.problem.symbols, {token.text for token in scripts}
        arguments = [token.text for token in bracket if token.kind == "letter"]
        is_of_multipliers = is_whole and bool({*arguments} - symbols.keys())
        is_of_multipliers &= {*arguments}.isdisjoint(self.indices)
        if letter in symbols:
            return letter * (is_of_multipliers and symbols[letter].role == "unknown")
        if small.intersection(self.indices):
            return ""
        if letter in ("p", "d") and "star" in small and letter not in self.factors:
            return OPTIMUM
        is_usual = letter in VALUE_LETTERS and letter not in self.factors and not arguments
        is_objective = bool(arguments) and not self.problem.constraints
        is_objective &= all(n in symbols and symbols[n].role == "unknown" for n in arguments)
        is_dual = is_of_multipliers and letter not in ("K", "k")
        if not (letter == "L" or is_dual or (is_whole and (is_usual or is_objective))):
            return ""
        is_at_best = bracket and sum(token.text == "star" for token in bracket) == len(arguments)
        return OPTIMUM if is_at_best else VALUE


def is_call(side: Tokens) -> bool:
    named = after_scripts(side, 0)
    return side.kinds(0, "letter") and named < _after_arguments(side, named) == len(side)


def after_scripts(tokens: Tokens, place: int) -> int:
    place += 1
    while tokens.get(place).kind in SCRIPTS:
        place = tokens.closing(place + 1) + 1
    return min(place, len(tokens))


def _after_arguments(tokens: Tokens, place: int, is_any: bool = False) -> int:
    """Past a bracket that only lists names, or else any formulas, if there is one."""
    end = tokens.closing(place)
    is_list = all(t.kind not in ("add", "times", "function") for t in tokens[place:end])
    is_list |= is_any and any(t.kind == "comma" for t in tokens[place:end])
    return end + 1 if tokens.kinds(place, "(") and is_list else place


def with_slopes(tokens: Tokens, problem: Problem, multipliers: Collection[str]) -> Tokens:
    """∂L/∂ξᵢ, ∇_w L and L_w each become one name, with the indices of the unknown."""
    done, place = Tokens(), 0
    while place < len(tokens):
        target, end = next(_slopes_at(tokens, place, problem, multipliers), ([], place + 1))
        while len(target) > 2 and Tokens(target).closing(0) == len(target) - 1:
            target = target[1:-1]
        if target and target[0].kind == "letter":
            first = replace(target[0], text=SLOPE + target[0].text, gap=tokens[place].gap, font="")
            done += [first, *target[1:]]
        else:
            done.append(tokens[place])
            end = place + 1
        place = end
    return done


def _slopes_at(
    tokens: Tokens, place: int, problem: Problem, multipliers: Collection[str]
) -> Iterator[tuple[list[Token], int]]:
    """The unknown of a derivative that starts here, and the place after it."""
    unknowns = [d.symbol.name for d in problem.unknowns]

    def after_function(start: int) -> int:
        is_function = tokens.kinds(start, "letter") and tokens[start].text not in problem.symbols
        return _after_arguments(tokens, after_scripts(tokens, start)) if is_function else start

    if tokens.kinds(place, "fraction", "{", "∂"):
        below = tokens.closing(place + 1) + 1
        end = tokens.closing(below) + 1
        if tokens.kinds(below, "{", "∂") and after_function(place + 3) == below - 1:
            is_operator = below == place + 4
            if not is_operator or after_function(end) > end:
                yield tokens[below + 2 : end - 1], after_function(end) if is_operator else end
    elif tokens.kinds(place, "∂") and tokens.kinds(slash := after_function(place + 1), "/", "∂"):
        end = after_scripts(tokens, tokens.closing(slash + 2))
        yield tokens[slash + 2 : end], after_function(end) if slash == place + 1 else end
    elif tokens.get(place).text in ("∇", "∂"):
        start = place + 1 + tokens.kinds(place + 1, "sub")
        end = after_scripts(tokens, tokens.closing(start))
        if after_function(end) > end:
            yield tokens[start:end], after_function(end)
        elif len(unknowns) == 1 and after_function(place + 1) > place + 1:
            yield [made("letter", unknowns[0], tokens[place])], after_function(place + 1)
    elif tokens.get(place).text in VALUE_LETTERS and tokens.kinds(
        place + 1, "prime", "(", "letter", ")"
    ):
        if tokens[place].text not in problem.symbols:
            yield [tokens[place + 3]], place + 5
    elif tokens.kinds(place, "L") and "L" not in problem.symbols:
        start = place + 2 + tokens.kinds(place + 1, "prime")
        name = tokens.get(start + tokens.kinds(start, "{")).text
        if not tokens.kinds(start - 1, "sub"):
            return
        end = after_scripts(tokens, tokens.closing(start))
        target = tokens[start:end]
        if name in multipliers and tokens.kinds(end, "number") and not tokens[end].gap:
            target, end = [*target, made("sub", "_", tokens[end]), tokens[end]], end + 1
        end = _after_arguments(tokens, end)
        # L is linear in a multiplier, so an L_λ that still depends on λ is L itself.
        is_linear = name in multipliers and all(token.text != name for token in tokens[end:])
        if is_linear or any(name == u.split("_")[0] for u in unknowns):
            yield target, end
