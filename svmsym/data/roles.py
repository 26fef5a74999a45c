"""Which columns of a grid are the features, and which is the label."""

from svmsym.data.encoding import Encoding
from svmsym.data.grid import Grid, plain_name
from svmsym.data.options import ReadOptions
from svmsym.data.spelling import counted, listed, quoted
from svmsym.errors import InputError


def find_column(grid: Grid, key: str) -> int:
    """The position of a column, given by its name or its number: 1 is the first, -1 the last."""
    if (named := _named(grid, key)) is not None:
        return named
    if key.removeprefix("-").isdecimal() and 0 < abs(float(key)) <= grid.width:
        return int(key) - 1 if int(key) > 0 else grid.width + int(key)
    names = f"one of {listed(grid.names)}, or " if grid.names else ""
    raise InputError(f"there is no column {quoted(key)}: give {names}a number, 1 to {grid.width}")


def find_roles(grid: Grid, options: ReadOptions, notes: list[str]) -> tuple[list[int], int | None]:
    """The positions of the feature columns, in the order of the features, and of the label."""
    if options.encoding is None:
        return _choose(grid, options, notes)
    return _match(grid, options, options.encoding, notes)


def _choose(grid: Grid, options: ReadOptions, notes: list[str]) -> tuple[list[int], int | None]:
    """The roles in a file that is read on its own."""
    ignored = {find_column(grid, key) for key in options.ignore}
    ignored |= set(range(grid.width)) - set(_occupied(grid))
    if _has_row_numbers(grid):
        ignored.add(0)
    notes.extend(f"Ignored {grid.title(k)}." for k in sorted(ignored))
    columns = [k for k in range(grid.width) if k not in ignored]
    label = None
    if options.label is not None:
        label = find_column(grid, options.label)
    elif columns and (options.labelled or (options.labelled is None and len(columns) > 1)):
        label = columns[-1]
    features = [k for k in columns if k != label]
    if not features:
        raise InputError("the table has no column of features besides its label")
    return features, None if options.labelled is False else label


def _match(
    grid: Grid, options: ReadOptions, known: Encoding, notes: list[str]
) -> tuple[list[int], int | None]:
    """The roles in a later file: by name where both files have names, and else by position."""
    label = None if options.label is None else find_column(grid, options.label)
    if known.names and grid.names:
        found = [_named(grid, name) for name in known.names]
        if absent := [name for name, k in zip(known.names, found, strict=True) if k is None]:
            raise InputError(f"columns of the training file are missing: {listed(absent)}")
        features = [k for k in found if k is not None]
        if label is None and known.label_name is not None:
            label = _named(grid, known.label_name)
        notes.append("Columns are matched by name to those of the training file.")
    else:
        features, label = _by_position(grid, known, label)
        notes.append("Columns are matched by position to those of the training file.")
    if options.labelled is False or (options.labelled is None and _is_unknown(grid, label)):
        label = None
    elif options.labelled and label is None:
        raise InputError(f"the label column {quoted(known.label_name or 'at the end')} is missing")
    used = {*features, label}
    notes.extend(f"Ignored {grid.title(k)}." for k in _occupied(grid) if k not in used)
    return features, label


def _is_unknown(grid: Grid, column: int | None) -> bool:
    """A test file may keep the label column, and leave it empty or fill it with question marks."""
    return column is not None and all(grid.is_missing(row[column]) for row in grid.rows)


def _by_position(grid: Grid, known: Encoding, label: int | None) -> tuple[list[int], int | None]:
    columns, usual = _occupied(grid)[_has_row_numbers(grid) :], known.label_position
    if known.ignored and grid.width == known.width + len(known.ignored) + (usual is not None):
        columns = [k for k in range(grid.width) if k not in known.ignored]
        label = usual if label is None else label
    elif label is None and len(columns) == known.width + 1:
        label = columns[-1 if usual is None else usual - sum(k < usual for k in known.ignored)]
    features = [k for k in columns if k != label]
    if len(features) != known.width:
        raise InputError(
            f"row {grid.numbers[0]} has {counted(len(columns), 'column')}, but the training file "
            f"had {counted(known.width, 'feature column')}, to which a label may be added"
        )
    return features, label


def _named(grid: Grid, name: str) -> int | None:
    """The column of this name, or failing that, of this name in another case or spacing."""
    names = grid.names or []
    found = [k for k, other in enumerate(names) if other == name]
    found = found or [k for k, other in enumerate(names) if plain_name(other) == plain_name(name)]
    if len(found) > 1:
        raise InputError(f"columns {found[0] + 1} and {found[1] + 1} are both named {quoted(name)}")
    return found[0] if found else None


def _occupied(grid: Grid) -> list[int]:
    """The columns that have a name or a value."""
    rows = [grid.names, *grid.rows] if grid.names else grid.rows
    return [k for k in range(grid.width) if any(row[k] for row in rows)]


def _has_row_numbers(grid: Grid) -> bool:
    """Could the first column be the row numbers that pandas and R write under an empty name?"""
    if not grid.names or grid.names[0]:
        return False
    cells = {row[0] for row in grid.rows}
    return len(cells) == len(grid.rows) and all(map(str.isdecimal, cells))
