"""For which constraints a range such as i = 1, …, n or a condition such as yᵢ = 1 holds."""

from collections.abc import Iterator, Sequence

from svmsym.language.paper.draft import Draft, Line
from svmsym.language.paper.ranges import mentioned
from svmsym.language.paper.sentences import Item
from svmsym.language.syntax import Apply, Entry, Name, Number, Relation, Sum, walk

Row = tuple[Item, list[Line]]
"""An item, and the relations that it states."""


def quantify(draft: Draft, rows: Sequence[Row], ranges: Sequence[Item]) -> None:
    """A range holds for what precedes it on its line, or else for what follows it there.

    On a line of its own it holds for all that it leads, or else for all since the last range.
    """
    reader, settled = draft.reader, -1
    cases = sum(item.keyword == "if" for item in ranges)
    for run in _runs(ranges):
        before = [row for row in rows if settled < row[0].number < run[0].number]
        after = [row for row in rows if row[0].number > run[0].number]
        own = [row for row in before if row[0].line == run[0].line]
        beside = own or [row for row in after if row[0].line == run[0].line]
        leads = run[-1].leads or not any(lines for _, lines in before)
        lines = [line for _, own in beside or (after if leads else before) for line in own]
        settled = run[-1].number
        found = reader.ranges.ranges(item.form for item in run)
        for index, size in ((index, size) for index, size in found.sizes.items() if size):
            draft.sizes.setdefault(index, size)
            for line in lines:
                line.sizes.setdefault(index, size)
        for condition in found.conditions:
            needed = mentioned(condition, reader.indices)
            if run[0].part == "before" and found.sizes and not _is_summed(draft, needed):
                # An introduction says how far an index runs in the whole problem.
                fewer = _fewer_classes(draft, condition)
                for line in (line for line in draft.lines if _has(line, needed)):
                    if fewer:
                        line.sizes[needed[0]] = fewer
                    else:
                        line.conditions.append(condition)
                continue
            held = [line for line in lines if mentioned(line.chain, needed)]
            held = [line for line in held if _has(line, needed)] or held
            if not held or (len(held) > 1 and not beside):
                message = "it is not clear for which constraints this condition holds"
                raise reader.source.error(condition.at, message, "Put it on the line of each.")
            # Only a second case, as for the other class, shows that a first is meant for a list.
            if len(held) > 1 and run[0].keyword == "if" and cases == 1:
                message = "this condition can hold for the last constraint, or for all on its line"
                fix = "Put each constraint on a line of its own, with its condition."
                raise reader.source.error(condition.at, message, fix)
            # A range below several lines is meant for all of them, where its indices are a pair.
            earlier = [line for row in before if row not in own for line in row[1]] * bool(own)
            earlier = [line for line in earlier if _has(line, needed)]
            if earlier and found.sizes and not draft.is_file and not any(map(_has_offset, held)):
                if len(needed) == 1:
                    message = "this condition can hold for its own line, or for those above it too"
                    raise reader.source.error(condition.at, message, "Give each line its range.")
                reader.notes.add("The range on the last line holds for those above it too.")
                held += earlier
            for line in (line for line in held if condition not in line.conditions):
                line.conditions.append(condition)


def _fewer_classes(draft: Draft, condition: Relation) -> str:
    """Among K classes, the j ≤ K − 1 of the thresholds are a set of their own."""
    match condition.sides[-1]:
        case Apply("+", (Name(size), Apply("-", (Number(short),)))):
            has_classes = any(facts.within == size for facts in draft.facts.values())
            return f"{size} - {short}" if has_classes and condition.relations == ("<=",) else ""
    return ""


def _is_summed(draft: Draft, indices: Sequence[str]) -> bool:
    sums = (part for tree in draft.trees() for part in walk(tree) if isinstance(part, Sum))
    return any(set(part.indices).intersection(indices) for part in sums)


def _has(line: Line, indices: Sequence[str]) -> bool:
    return len(mentioned(line.chain, indices)) == len(indices)


def _has_offset(line: Line) -> bool:
    """With xᵢ₊₁ in it, a line needs a shorter range than the others."""
    places = (
        place for part in walk(line.chain) if isinstance(part, Entry) for place in part.places
    )
    return any(isinstance(place, Apply) for place in places)


def _runs(ranges: Sequence[Item]) -> Iterator[list[Item]]:
    """The ranges that follow each other on a line."""
    run: list[Item] = []
    for item in ranges:
        if run and (item.number, item.line) != (run[-1].number + 1, run[-1].line):
            yield run
            run = []
        run.append(item)
    yield from [run] if run else []
