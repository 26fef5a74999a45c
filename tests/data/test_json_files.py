from fractions import Fraction

import pytest

from svmsym.data import json_files
from svmsym.errors import InputError


def test_numbers_are_exact_as_written(read):
    givens = read('{"x": [[0.1, "1/3"], [1e-2, 7]], "y": ["yes", "no"], "C": 10}')
    x = [[Fraction(1, 10), Fraction(1, 3)], [Fraction(1, 100), 7]]
    assert givens == {"x": x, "y": ["yes", "no"], "C": 10}
    assert type(givens["C"]) is int


def test_a_large_file_gives_floats_that_are_still_finite(read, monkeypatch):
    monkeypatch.setattr(json_files, "MAX_EXACT_JSON", 5)
    assert read('{"x": [[0.1, 2]]}') == {"x": [[0.1, 2.0]]}
    with pytest.raises(InputError, match=r"x\[2\]: inf is not a finite"):
        read('{"x": [1, 1e999]}')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"x": [1, NaN]}', r"x\[2\]: nan is not a finite"),
        ('{"x": [[1, null]]}', r"x\[1\]\[2\]: the value is missing"),
        ('{"x": ["n/a"]}', "missing"),
        ('{"C": 1e999999999}', "C: .* out of range"),
        ('{"C": 1e-999999999}', "out of range"),
        ('{"C": ' + "9" * 5000 + "}", "out of range"),
        ('{"x": ' + "[" * 20 + "]" * 20 + "}", "nested deeper"),
        ('{"x": ' + "[" * 100_000, "nested deeper"),
        ('{"C": 1, "C": 2}', "'C' is given twice"),
        ('{"x": [1,\n 2 3]}', "line 2, column 4"),
        ("[[1, 2], [3]]", "row 2, column 2"),
        ('[{"a": 1, "y": 1}, {"a": 2}]', "row 2, column 2 .* missing"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
