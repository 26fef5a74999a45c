"""A table as pandas, R or a spreadsheet has it gives the clean file's model, or names its fault."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import svmsym
from svmsym.data import frames

RANDOM, N = np.random.default_rng(1), 80
AGE, DOSE = RANDOM.normal(50, 10, N).round(2), RANDOM.normal(5, 1, N).round(2)
CLEAN = pd.DataFrame(
    {
        "age": AGE,
        "dose": DOSE,
        "colour": RANDOM.choice(["red", "None", "blue"], N),
        "cls": np.where(AGE + 5 * DOSE > 75, "yes", "no"),
    }
)
NUMBERS = CLEAN[["age", "dose"]]
GAPPED = CLEAN.assign(dose=np.where(np.arange(N) % 3, np.nan, DOSE))
REMARKS = ["check", "redo"] + [None] * (N - 2)

pytestmark = pytest.mark.usefixtures("here")


def csv(frame, **options):
    frame.to_csv("d.csv", **{"index": False, **options})
    return "d.csv"


def trained(data, **options):
    return svmsym.train(data, folds=0, **options)


def assert_same(table, clean):
    np.testing.assert_array_equal(table.unscaled, clean.unscaled)
    np.testing.assert_allclose(table.features, clean.features, atol=1e-12)
    assert table.names == clean.names
    assert table.labels.tolist() == clean.labels.tolist()


@pytest.mark.parametrize(
    "frame",
    [
        CLEAN,
        CLEAN[:20],
        GAPPED,
        GAPPED.convert_dtypes(),
        GAPPED.drop(columns="colour"),
        GAPPED.drop(columns="colour").assign(empty=np.nan),
        CLEAN.astype({"colour": "category"}).assign(cls=AGE > 50),
        CLEAN.assign(colour=DOSE > 5, day=pd.date_range("2020-01-01", periods=N)).iloc[:, ::-1]
        .assign(y=AGE > 50),
        NUMBERS.assign(id=range(N), third=AGE / 3, y=1 * (AGE > 50)),
        NUMBERS.assign(patient_id=np.arange(N) // 3, y=1 * (AGE > 50)),
        NUMBERS.assign(y=np.where(np.arange(N) == 70, np.nan, AGE > 50)),
    ],
)  # fmt: skip
def test_a_data_frame_gives_the_table_of_its_file(frame):
    training = trained(frame)
    assert_same(training.table, trained(csv(frame)).table)
    found = svmsym.predict(training, frame.iloc[:, ::-1])
    assert found.score.accuracy == training.fitted.score.accuracy


def test_a_long_numeric_frame_is_not_spelled_cell_by_cell(monkeypatch):
    cells, spell = [], frames._cell
    monkeypatch.setattr(frames, "_cell", lambda value: cells.append(value) or spell(value))
    rows = RANDOM.normal(size=(400, 10))
    rows[300, 2] = np.nan
    training = trained(pd.DataFrame(rows).assign(y=rows[:, 0] > 0))
    np.testing.assert_array_equal(training.table.unscaled, rows)
    assert "1 in column 3" in " ".join(training.notes)
    assert len(cells) < rows.size / 2


@pytest.mark.parametrize(
    "fit",
    [
        lambda x, y: trained(csv(x.assign(y=y))),
        lambda x, y: trained({"x": x, "y": y}),
        lambda x, y: svmsym.SVC().fit(x, y),
    ],
)
@pytest.mark.parametrize("rows", [10, N])
def test_the_columns_of_a_frame_are_matched_by_name_or_refused(fit, rows):
    x = NUMBERS.assign(high=DOSE > 5)
    model, x = fit(x, CLEAN.cls), x[:rows]
    expected = svmsym.predict(model, x.to_numpy(float)).values
    for data in (x.iloc[:, ::-1], {"x": x.iloc[:, ::-1]}, x.set_axis(range(3), axis=1)):
        assert svmsym.predict(model, data).values == pytest.approx(expected)
    with pytest.raises(svmsym.InputError, match="missing: 'age'"):
        svmsym.predict(model, x.rename(columns={"age": "years"}))


def test_labels_that_came_without_a_name_are_the_spare_column_of_a_later_table():
    training = trained({"x": NUMBERS, "y": CLEAN.cls})
    found = svmsym.predict(training, csv(CLEAN[["cls", "dose", "age"]]))
    assert found.score.accuracy == training.fitted.score.accuracy


def test_tune_takes_frames_and_their_options():
    frame = CLEAN.iloc[:, ::-1]
    options = {"grid": {"C": [1]}, "kernel": "linear", "label": "cls", "jobs": 1}
    tuning = svmsym.tune(frame, test=CLEAN, **options)
    assert tuning.scores == pytest.approx(svmsym.tune(csv(frame), **options).scores)


def test_a_fault_in_a_frame_is_named_with_its_place():
    with pytest.raises(svmsym.InputError, match=r"data frame: row 71, column 1 \('age'\)"):
        trained(NUMBERS.assign(age=np.where(np.arange(N) == 70, np.inf, AGE), y=CLEAN.cls))


@pytest.mark.parametrize(
    "save",
    [
        *(
            lambda path, orient=orient: CLEAN.to_json(path, orient=orient)
            for orient in ("columns", "index", "split", "table")
        ),
        lambda path: CLEAN.to_csv(path, sep=" ", index_label=False),
        lambda path: CLEAN.set_axis(RANDOM.permutation(200)[:N]).to_csv(path, index_label=False),
        lambda path: CLEAN.assign(**{"": REMARKS}).to_csv(path, index=False),
    ],
)
def test_other_layouts_give_the_clean_files_table(save):
    save("d")
    assert_same(trained("d").table, trained(CLEAN).table)


def test_json_whose_rows_cannot_be_told_from_its_columns_says_how_to_save_it():
    CLEAN.set_axis([f"p{k}" for k in range(N)]).to_json("d")
    with pytest.raises(svmsym.InputError, match='orient="records"'):
        trained("d")


def test_a_workbook_with_an_index_of_two_levels_gives_the_clean_table():
    indexed = CLEAN.set_index(["colour", CLEAN.index]).sort_index()
    indexed.to_excel("d.xlsx")
    assert_same(trained("d.xlsx").table, trained(indexed.reset_index(level=0)).table)


def test_a_nearly_empty_column_is_the_label_only_if_it_is_asked_for():
    path = csv(CLEAN.assign(notes=REMARKS))
    with pytest.raises(svmsym.InputError, match=r"'notes'.* only 2 of 80 rows.*ignore.*label"):
        trained(path)
    assert_same(trained(path, ignore=["notes"]).table, trained(CLEAN).table)
    assert len(trained(path, label="notes").table.labels) == 2
    half = CLEAN.assign(cls=CLEAN.cls.where(CLEAN.index < 40))
    assert len(trained(csv(half)).table.labels) == 40


@pytest.mark.parametrize("labels", [CLEAN.cls, 1 * (AGE > 50)])
def test_a_header_of_wavelengths_is_no_point(labels):
    frame = pd.DataFrame(RANDOM.normal(size=(N, 3)), columns=[400, 410, 420]).assign(cls=labels)
    table = trained(csv(frame)).table
    assert (table.names, len(table.labels)) == (("400", "410", "420"), N)


def test_a_first_row_in_doubt_needs_an_option():
    path = csv(CLEAN.drop(columns="colour").set_axis([400, 410, "cls"], axis=1))
    with pytest.raises(svmsym.InputError, match=r"row 1 may name the columns.*'cls'.*header"):
        trained(path)
    assert len(trained(path, header=True).table.labels) == N
    assert len(trained(path, header=False).table.labels) == N + 1


@pytest.mark.parametrize("first", ["51,5,rare", "None,5,yes", "900,90,yes"])
def test_an_unusual_first_point_is_no_header(first):
    Path("d").write_text(
        f"{first}\n" + CLEAN.drop(columns="colour").to_csv(None, header=False, index=False)
    )
    assert len(trained("d").table.labels) == N + 1


@pytest.mark.parametrize("missing", ["fill", "drop", "refuse"])
def test_a_declared_category_is_not_missing(missing):
    regions = np.where(AGE > 55, "NA", np.where(AGE > 45, "EU", "APAC"))
    path, order = csv(CLEAN.assign(colour=regions, cls=regions)), ["NA", "EU", "APAC"]
    training = trained(path, categories={"cls": order, "colour": order}, missing=missing)
    assert training.table.labels.tolist() == regions.tolist()
    assert svmsym.predict(training, path).score.counts.sum() == N


@pytest.mark.parametrize("mark", ["-", "--", ".", "None", r"\N", "#N/A"])
def test_a_mark_among_numbers_is_a_gap(mark):
    clean, training = trained(GAPPED), trained(csv(GAPPED, na_rep=mark))
    assert_same(training.table, clean.table)
    assert "colour=None" in training.table.names
    found = svmsym.predict(training, csv(GAPPED[1:2], na_rep=mark))
    assert found.values == pytest.approx(clean.fitted.values[1:2])


@pytest.mark.parametrize(
    ("cells", "categories"), [(["1", "-"], {}), (["+", "-"], {}), (["1", "2", "-", "-"], {2: []})]
)
def test_a_mark_may_be_a_category(cells, categories):
    path = csv(CLEAN.assign(dose=np.resize(cells, N)))
    assert set(trained(path, categories=categories).model.encoding.categories[1]) == set(cells)


@pytest.mark.parametrize("copies", [1, 30])
def test_a_last_row_of_sums_is_refused(copies):
    frame = pd.concat([NUMBERS.assign(y=1 * (AGE > 50))] * copies, ignore_index=True)
    frame.loc[len(frame)] = frame.sum().round(2)
    with pytest.raises(svmsym.InputError, match="last row holds the sums"):
        trained(csv(frame))


def test_a_sum_by_chance_is_a_point():
    rows = np.vstack([np.eye(12), np.ones(12)])
    assert len(trained(csv(pd.DataFrame(rows).assign(y=[0] * 11 + [1, 1]))).table.labels) == 13


def test_a_long_file_loses_its_row_numbers_as_a_short_one_does():
    frame = pd.concat([NUMBERS.assign(y=CLEAN.cls)] * 30, ignore_index=True).reset_index()
    assert trained(csv(frame)).table.names == ("age", "dose")
