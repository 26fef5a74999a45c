"""Which columns of a grid are the features, and which is the label."""

from collections import Counter

from svmsym.data.encoding import Encoding
from svmsym.data.gaps import rows_with
from svmsym.data.grid import Grid, plain_name
from svmsym.data.identifiers import (
    FEWEST_ROWS,
    could_identify,
    counts_rows,
    is_named_identifier,
    unfit_as_feature,
)
from svmsym.data.options import ReadOptions
from svmsym.data.spelling import counted, is_word, listed, quoted
from svmsym.errors import InputError
from svmsym.wording import option

FEWEST_LABELLED = 1 / 3
"""A column with a value in a smaller share of the rows is more likely remarks than labels."""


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
    kept = {find_column(grid, key) for key in options.keep}
    sifts = options.for_training and not options.precomputed and not options.text
    if _has_row_numbers(grid) and not sifts:
        ignored.add(0)
    notes.extend(f"Ignored {grid.title(k)}." for k in sorted(ignored))
    if options.weight is not None:
        ignored.add(find_column(grid, options.weight))
    columns = [k for k in range(grid.width) if k not in ignored]
    kept |= {find_column(grid, key) for key in options.categories}
    unfit = {k: "no values" for k in columns if sifts and _is_unknown(grid, k)}
    if sifts and grid.names:
        unnamed = (k for k in columns if not (grid.names[k] or k in kept or k in unfit))
        unfit |= {k: "no name and few values" for k in unnamed if _is_nearly_empty(grid, k)}
    label = None
    if options.label is not None:
        label = find_column(grid, options.label)
    elif columns and (options.labelled or (options.labelled is None and len(columns) > 1)):
        fit = (k for k in columns[::-1] if not (k in unfit or is_named_identifier(grid, k)))
        label = next(fit, columns[-1]) if sifts else columns[-1]
        if sifts and label not in unfit and _is_nearly_empty(grid, label):
            raise InputError(
                f"{grid.title(label)} would be the label, but has a value in only "
                f"{len(rows_with(grid, [label])):,} of {counted(len(grid.rows), 'row')}; leave it "
                f"out with {option('ignore')}, or choose it or another with {option('label')}"
            )
    features = [k for k in columns if k != label]
    if sifts:
        features = _sifted(grid, features, kept, unfit, notes)
    if not features:
        raise InputError("the table has no column of features besides its label")
    return features, None if options.labelled is False else label


def _sifted(
    grid: Grid, columns: list[int], kept: set[int], unfit: dict[int, str], notes: list[str]
) -> list[int]:
    """The columns that can be features. `unfit` has what some others are known to hold."""
    holds = {k: unfit.get(k) or (k not in kept and unfit_as_feature(grid, k)) for k in columns}
    features = [k for k in columns if not holds[k]]
    if len(features) < len(columns):
        named = "; ".join(f"{grid.title(k)}, with {what}" for k, what in holds.items() if what)
        can_keep = any(what and k not in unfit for k, what in holds.items())
        advice = f" {option('keep')} makes a feature of such a column." * can_keep
        if not features:
            raise InputError(f"no column can be a feature: {named}.{advice}")
        notes.append(f"Left out {named}.{advice}")
    if features[1:] and features[0] not in kept and counts_rows(grid, features[0]):
        counter = grid.title(features[0])
        notes.append(f"Kept {counter}, which counts the rows; {option('ignore')} leaves it out.")
    return features


def _match(
    grid: Grid, options: ReadOptions, known: Encoding, notes: list[str]
) -> tuple[list[int], int | None]:
    """The roles in a later file: by name where both files have names, and else by position."""
    label = None if options.label is None else find_column(grid, options.label)
    if known.names and grid.names:
        counts = Counter(grid.names)
        places = {name: k for k, name in enumerate(grid.names) if counts[name] == 1}
        found = [places[name] if name in places else _named(grid, name) for name in known.names]
        if absent := [name for name, k in zip(known.names, found, strict=True) if k is None]:
            raise InputError(f"columns of the training file are missing: {listed(absent)}")
        features = [k for k in found if k is not None]
        if label is None and known.label_name is not None:
            label = _named(grid, known.label_name)
        elif label is None and known.label_position is not None and grid.width == known.width + 1:
            # The labels came apart from a data frame's columns, and so have no name.
            label = min(set(range(grid.width)) - set(features))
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
    if column is None:
        return False
    categories, cells = grid.declared.get(column) or (), (row[column] for row in grid.rows)
    return all(grid.is_missing(cell) and cell not in categories for cell in cells)


def _is_nearly_empty(grid: Grid, column: int) -> bool:
    return len(rows_with(grid, [column])) < FEWEST_LABELLED * len(grid.rows)


def _by_position(grid: Grid, known: Encoding, label: int | None) -> tuple[list[int], int | None]:
    columns, usual = _occupied(grid)[_has_row_numbers(grid) :], known.label_position
    if known.fills is not None and not grid.names and grid.width - known.width in (0, 1):
        columns = list(range(grid.width))  # A column may be empty because its values are missing.
    if label is None and (others := _ignored_without_label(grid, known)):
        columns = [k for k in range(grid.width) if k not in others]
    elif known.ignored and grid.width == known.width + len(known.ignored) + (usual is not None):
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


def _ignored_without_label(grid: Grid, known: Encoding) -> list[int]:
    """Where the columns that training left out stand, if the file has them and lacks the label."""
    usual = known.label_position
    if known.fills is None or usual is None or grid.width != known.width + len(known.ignored):
        return []
    others = [k - (k > usual) for k in known.ignored]
    if len(others) != 1:
        return others
    # The one spare column may be the label just as well.
    cells = [row[others[0]] for row in grid.rows]
    is_feature_of_words = others[0] in known.categories
    are_codes = all(len(c) > 5 if c.isdecimal() else is_word(c) for c in cells)
    if could_identify(cells):
        if len(cells) >= FEWEST_ROWS or (are_codes and not is_feature_of_words):
            return others
        raise InputError(
            f"the spare column may be the label, or column {known.ignored[0] + 1} of the training "
            f"file, which was left out; give both or neither, or name it with {option('label')}"
        )
    return []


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
