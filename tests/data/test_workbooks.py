"""Sheets, formulas and merged cells."""

import zipfile

import openpyxl
import pytest

from svmsym.data import read_data
from svmsym.errors import InputError

ROWS = [["a", "b", "c"], [1, 2, "x"], [3, 4, "y"], [5, 6, "x"]]
FORMULAS = [ROWS[0], *([a, b, f'="{c}"'] for a, b, c in ROWS[1:])]


@pytest.fixture
def saved(tmp_path):
    def saved(sheets, merged=()):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
            for cells in merged:
                sheet.merge_cells(cells)
        book.save(path := tmp_path / "book.xlsx")
        return path

    return saved


def test_a_sheet_is_chosen_by_name_and_a_description_is_passed_over(saved):
    about = [["column", "kind"], ["a", "number"], ["b", "number"]]
    path = saved({"README": about, "first": ROWS, "May 2020": ROWS[:3]})
    table = read_data(path)
    assert len(table.labels) == 3
    assert "'README', 'May 2020'; FILE:NAME reads another" in " ".join(table.notes)
    assert len(read_data(f"{path}:May 2020").labels) == 2
    with pytest.raises(InputError, match="no sheet 'June', only 'README', 'first'"):
        read_data(f"{path}:June")


@pytest.mark.parametrize(("rows", "cell"), [(FORMULAS, "C2"), (FORMULAS[1:], "C1")])
def test_a_formula_without_a_saved_value_is_named(saved, rows, cell):
    with pytest.raises(InputError, match=f"cell {cell} has a formula without a saved value"):
        read_data(saved({"s": rows}))


def test_a_formula_that_is_not_read_needs_no_value(saved):
    assert read_data(saved({"s": FORMULAS}), ignore=["c"]).labels.tolist() == [2, 4, 6]
    beside = [ROWS[0], [*ROWS[1], None, "=1+1"], *ROWS[2:], ["=SUM(A2:A4)"]]
    assert read_data(saved({"s": beside})).labels.tolist() == ["x", "y", "x"]


@pytest.mark.parametrize(("value", "message"), [("x", None), ("", "the value is missing")])
def test_a_formula_gives_its_saved_value_even_if_that_is_empty(saved, value, message):
    path = saved({"s": [*ROWS[:3], FORMULAS[3]]})
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    head, _, rest = parts["xl/worksheets/sheet1.xml"].partition('<c r="C4"')
    cell = f'<c r="C4" t="str"><f>"{value}"</f><v>{value}</v></c>'
    parts["xl/worksheets/sheet1.xml"] = head + cell + rest.partition("</c>")[2]
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    if message:
        with pytest.raises(InputError, match=message):
            read_data(path)
    else:
        assert read_data(path).labels.tolist() == ["x", "y", "x"]


def test_cells_merged_down_a_column_share_their_value(saved):
    table = read_data(saved({"s": [["Title"], *ROWS]}, merged=["A1:C1", "A3:A4", "C4:C5"]))
    assert table.features.tolist() == [[1, 2], [1, 4], [5, 6]]
    assert table.labels.tolist() == ["x", "y", "y"]
