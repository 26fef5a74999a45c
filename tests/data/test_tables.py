import bz2
import gzip
import io
import lzma
import subprocess
import sys
from fractions import Fraction

import numpy as np
import openpyxl
import pytest

from svmsym.data import read_data, source
from svmsym.errors import InputError

CLEAN = "größe,b,class\n1.5,-2,sí\n0.1,1200.25,no\n3,4,sí\n"
BODY = CLEAN.partition("\n")[2]
ARFF = "% c\n@RELATION r\n@attribute 'a a' real\n@attribute b numeric\n@attribute c {no, 'sí'}\n"


def workbook():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["A cover sheet"])
    sheet = book.create_sheet("points")
    rows = [["a", "b", "class"], [1.5, -2, "sí"], [0.1, "1200.25", "no"], [], [3, 4, "sí"]]
    for row in [["Title"], [], *rows]:
        sheet.append([None, *row])
    book.save(content)
    return content.getvalue()


SAME = {
    "clean": CLEAN,
    "no header": BODY,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "stray spaces": CLEAN.replace(",", " ,  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and no header": BODY.replace(",", ";").replace(".", ","),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "thousands points": "1,5;-2;sí\n0,1;1.200,25;no\n3;4;sí",
    "titles and blank rows": "Survey\nMade at 12:30, by us\n\n" + CLEAN.replace("\n", "\n,,\n"),
    "comments": "# a, b\n" + BODY + "# end",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "row numbers": ",a,b,c\n" + "".join(f"{k},{r}\n" for k, r in enumerate(BODY.split())),
    "minus sign and fraction": CLEAN.replace("-", "−").replace("1.5", "3/2"),
    "decomposed accent": CLEAN.replace("í", "i\u0301", 1),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")},
    **{module.__name__: module.compress(CLEAN.encode()) for module in (gzip, bz2, lzma)},
    "ARFF": f"{ARFF}@data\n{BODY}",
    "sparse ARFF": ARFF + "@data\n{0 1.5, 1 -2, 2 'sí'}\n{0 0.1,1 1200.25} % c\n3,4,sí",
    "JSON rows": '[[1.5, -2, "sí"], [0.1, 1200.25, "no"], [3, 4, "sí"]]',
    "JSON lines": '{"a":1.5,"b":-2,"c":"sí"}\n{"c":"no","b":1200.25,"a":0.1}\n'
    '{"a":3,"b":4,"c":"sí"}',
    "xlsx": workbook(),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_clean_files_table(read, form):
    table = read(SAME[form])
    assert table.features.tolist() == [[1.5, -2], [0.1, 1200.25], [3, 4]]
    assert table.exact_features()[1].tolist() == [Fraction(1, 10), Fraction(4801, 4)]
    assert table.labels.tolist() == ["sí", "no", "sí"]


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("cp1252", "cp1252"),
        ("decimal commas", "decimal comma"),
        ("no header", "no header"),
        ("titles and blank rows", "2 title rows"),
        ("row numbers", "Ignored column 1"),
        ("trailing separators", "after column 3"),
        ("xlsx", "Other sheets are ignored: 'Sheet'"),
    ],
)
def test_the_notes_say_what_was_decided(read, form, note):
    assert note in " ".join(read(SAME[form]).notes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,y\n1,,1\n2,3,0", r"row 2, column 2 \('b'\): the value is missing"),
        ("1,2,1\n\n2,NaN,0", "row 3, column 2: the value is missing"),
        ("a,y\nred,1\n?,0\nred,1", "row 3, column 1 .* missing"),
        ("1,2,1\n2,3\n4,5,1", "row 2, column 3: the row has 2 values"),
        ("1,2,1\n2,3,0,7\n4,5,1", "row 2, column 4: the row has 4 values"),
        ("1,2\n2,3,0\n4,5,1", "row 2, column 3"),
        ("1,2,1\n2,3.O,0\n4,5,1", "row 2, column 2: '3.O' is not a number"),
        ("1,2.O,1\n2,3,0\n4,5,1", "row 1, column 2: '2.O' is not a number"),
        ("1,2,1\n2,3,l\n4,5,1", "row 2, column 3: 'l' is not a number"),
        ("a,y\n5%,1\n7%,0", "row 2, column 1 .* '5%' is not a number"),
        ("1,1_0,1\n2,3,0\n4,5,1", "row 1, column 2"),
        ("1,1e999999999,1\n2,3,0", "row 1, column 2: .* out of range"),
        ("1,5;1\n2.5;0", "row 1, column 1: '1,5' has a decimal comma, but '2.5' a point"),
        ("1,234\t1\n2\t0", "row 1, column 1: .* decimals or thousands"),
        ("1,yes\n2,Yes\n3,no", "row 2, column 2: 'Yes' is also spelled 'yes'"),
        ('a,y\n1,"yes\n2,no\n', "row 2: a quotation mark is never closed"),
        ("a,y\nred,1\nred,2\nTotal,3", "row 4 is a total"),
        ("id,y\n" + "".join(f"p{k},1\n" for k in range(12)), "look like names"),
        ("a,b,y\n", "no rows"),
        ("\n", "empty"),
        ("1\n2\n", "no column of features"),
        (ARFF + "@data\n1,?,no", "row 7, column 2 .* missing"),
        (ARFF + "@data\n1,2,maybe", "row 7, column 3 .* 'maybe' is not a known category"),
        (ARFF + "@data\n{3 1}", "line 7: expected a new index below 3"),
        (bytes(range(256)), "this is not text"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged"),
        (SAME["xlsx"][:900], "no valid xlsx"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_fault_is_named_with_its_place(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("colour,class\nred,yes\nblue,no\nred,no", ("colour",)),
        ("red,yes\nblue,no\nred,no", None),
        ("0,1,2,target\n5,3,1,1\n4,4,2,0", ("0", "1", "2")),
        ("0,1,2,cat\n5,3,1,dog\n4,4,2,cat", None),
        ("1,1,cat\n4,4,dog", None),
        ("0,1,2\n" + "0.5,1.5,1\n" * 10, ("0", "1")),
        ("0,1,2\n" + "5,1,1\n" * 10, None),
    ],
)
def test_a_header_is_told_from_a_first_point(read, content, names):
    assert read(content).names == names


@pytest.mark.parametrize("label", ["y", "Y", "1", "-3"])
def test_the_label_is_picked_by_name_or_number(read, label):
    table = read("y,a,b\n+1,2,3\n-0.1,4,5", label=label)
    assert table.features.tolist() == [[2, 3], [4, 5]]
    assert table.classes() == {-0.1: "-0.1", 1.0: "+1"}
    assert table.exact_labels().tolist() == [1, Fraction(-1, 10)]


def test_without_labels_every_column_is_a_feature(read):
    table = read("1,2\n3,4", labelled=False)
    assert (table.features.tolist(), table.labels) == ([[1, 2], [3, 4]], None)


def test_one_class_is_refused_with_its_column(read):
    with pytest.raises(InputError, match="every row has the label 'yes' in column 2"):
        read("1,yes\n2,yes").classes()


def test_decimals_are_exact_beyond_a_float(read):
    assert read("1.00000000000000000001,1").exact_features()[0, 0] == 1 + Fraction(1, 10**20)


@pytest.mark.parametrize("separator", [",", " ", ";"])
def test_a_long_table_is_read_and_faulted_like_a_short_one(read, separator):
    lines = ["a y b", *(f"{k}.1 {'uv'[k % 2]} {-k}" for k in range(3000))]
    text = "\n".join(lines).replace(" ", separator)
    table = read(text, label="y")
    np.testing.assert_allclose(table.features, [[k + 0.1, -k] for k in range(3000)])
    assert (table.names, table.spelled_labels[-2:]) == (("a", "b"), ("u", "v"))
    assert table.exact_features()[-1, 0] == Fraction(29991, 10)
    for fault in ("nan", "2x", f"1{separator}2"):
        with pytest.raises(InputError, match="row 2502, column"):
            read(text.replace("2500.1", fault), label="y")


@pytest.mark.parametrize(
    "content", [gzip.compress(b"1,2\n" * 999), SAME["xlsx"]], ids=["gz", "xlsx"]
)
def test_decompression_stops_at_the_limit(read, monkeypatch, content):
    monkeypatch.setattr(source, "MAX_BYTES", len(content) + 100)
    with pytest.raises(InputError, match="more than the limit"):
        read(content)


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: cannot be read: No such file"):
        read_data(tmp_path / "absent.csv")


@pytest.mark.parametrize("text", [CLEAN, '{"x": [[1]]}', "1 1:2\n-1 2:3"])
def test_standard_input_is_read_without_a_heavy_import(text):
    script = (
        "import sys; from svmsym.data import read_data; read_data('-');"
        "print(sys.modules.keys() & {'pandas', 'sklearn', 'scipy', 'openpyxl'})"
    )
    output = subprocess.check_output([sys.executable, "-c", script], input=text.encode())
    assert output.strip() == b"set()"


def test_a_large_sparse_arff_file_stays_sparse(read):
    attributes = "".join(f"@attribute w{k} numeric\n" for k in range(5000))
    text = f"@relation r\n{attributes}@attribute c {{no, yes}}\n@data\n"
    table = read(text + "{7 0.5, 5000 yes}\n{4999 2}\n" * 2000)
    assert (table.features.shape, table.features.nnz) == ((4000, 5000), 4000)
    assert (table.features[2, 7], table.spelled_labels[:2]) == (0.5, ("yes", "no"))
    with pytest.raises(InputError, match=r"row 5304, column 8 \('w7'\)"):
        read(text + "{}\n" * 300 + "{7 ?}")


@pytest.mark.parametrize("label", ["±", "α→β", "猫", "ß", "€", "да", "é", "✓✓✓", "°"])
def test_utf_8_is_never_taken_for_another_encoding(read, label):
    assert read(f"1,{label}\n2,b").labels[0] == label


def test_arff_strings_keep_their_commas_percent_signs_and_apostrophes(read):
    text = "@relation r\n@attribute a real\n@attribute s string\n@data\n"
    table = read(text + "1,o'neil % d'arc\n2,'a, 5% \\'b'")
    assert table.labels.tolist() == ["o'neil", "a, 5% 'b"]
