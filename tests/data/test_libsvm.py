import io
import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file

from svmsym.data import DataTable
from svmsym.data.libsvm import read_libsvm
from svmsym.data.options import ReadOptions
from svmsym.errors import InputError


@pytest.mark.parametrize("zero_based", [False, True])
@pytest.mark.parametrize("unit", [1, 0.125, 2.0**70])
def test_what_scikit_learn_writes_is_read_back(read, zero_based, unit):
    features = np.random.default_rng(0).integers(-1, 2, (40, 3)) * unit
    labels, content = np.arange(40) % 3 - 1, io.BytesIO()
    dump_svmlight_file(features, labels, content, zero_based=zero_based, comment="made up")
    table = read(content.getvalue())
    np.testing.assert_allclose(table.features, features, rtol=1e-15)
    assert table.labels.tolist() == labels.tolist()


def test_comments_qids_and_bare_labels_are_read(read):
    table = read("# c\n+1 qid:3 1:0.1\t3:2 # c\n\n-1\n2.0 2:0\n-10")
    assert table.exact_features().tolist() == [[Fraction(1, 10), 0, 2], *[[0, 0, 0]] * 3]
    assert table.spelled_labels == ("+1", "-1", "2.0", "-10")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cat 1:2", "the label is 'cat'"),
        ("1,2 1:2", "several labels"),
        ("1:2 3:4", "label is missing"),
        ("1 3:1 2:1", "index 2 follows 3"),
        ("1 3:1 3:1", "index 3 follows 3"),
        (f"1 {2**40}:1", "past the limit"),
        (f"1 {2**80}:1", "past the limit"),
        ("1 -1:1", "expected index:value"),
        ("1 1.5:1", "expected index:value"),
        ("1 2", "expected index:value"),
        ("1 1:2:3", "feature 1 is '2:3'"),
        ("1 1:", "feature 1 is missing"),
        ("1 1:nan", "feature 1 is missing"),
        ("1 1:-", "feature 1 is '-'"),
        ("1 1:2-3", "feature 1 is '2-3'"),
        ("1 1:1e999", "not a finite"),
    ],
)
def test_a_fault_names_its_line(read, line, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        read(f"1 1:1\n\n{line}\n1 1:1\n-1 2:1")


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"12-+.e: \n", " 3:1", "\n1 "]), max_size=8).map("".join))
def test_any_text_is_refused_or_read_as_python_reads_its_words(tail):
    text = f"1 1:1\n2 2:{tail}"
    try:
        table = read_libsvm(text, ReadOptions(), [])
    except InputError as error:
        table = error
    if isinstance(table, DataTable):
        rows = [line.split() for line in re.sub(" *: *", ":", text).split("\n") if line.strip()]
        assert table.labels.tolist() == [float(row[0]) for row in rows]
        for r, row in enumerate(rows):
            for index, value in (word.split(":") for word in row[1:]):
                assert table.features[r, int(float(index)) - 1] == float(value)
    else:
        assert str(table).startswith("line ")


def test_a_test_file_keeps_the_training_files_base_and_width(read):
    encoding = read("1 0:1 2:1\n-1 1:1").encoding
    assert read("1 1:5", encoding=encoding).features.tolist() == [[0, 5, 0]]
    wider = read("1:5 7:1", encoding=encoding, labelled=None)
    assert (wider.features.tolist(), wider.labels) == ([[0, 5, 0]], None)
    assert "Left out 1 value past index 2" in " ".join(wider.notes)
    with pytest.raises(InputError, match="line 2: index 0 occurs"):
        read("1 1:1\n1 0:1", encoding=read("1 1:1").encoding)


def test_unwanted_labels_are_ignored_with_a_note(read):
    table = read("1 1:2", labelled=False)
    assert table.labels is None
    assert "The labels are ignored." in table.notes


@pytest.mark.parametrize(("scale", "expected"), [(None, -4), ("minmax", -1), ("standard", -2)])
def test_a_wide_file_stays_sparse_under_scaling(read, scale, expected):
    table = read("1 1:2 600000:-4\n-1 2:1", scale=scale)
    assert (table.features.format, table.features.nnz) == ("csr", 3)
    assert table.features[0, 599999] == expected
    with pytest.raises(InputError, match="too many for exact arithmetic"):
        table.exact_features()
