import pytest

import svmsym

POINTS = {"x": [[0], [2]], "y": [-1, 1]}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: svmsym.solve("soft-margin", POINTS, C=10), 'given={"C"'),
        (lambda: svmsym.train(POINTS, C=10), 'given={"C"'),
        (lambda: svmsym.solve("soft-margin", tuple(POINTS.values())), "a mapping by name"),
        (lambda: svmsym.solve("soft-margin"), "x has no value. Give it one in `data`"),
        (lambda: svmsym.solve("soft-margin", {"x": [0, 1, 2], "y": [1, 2, 3]}), "svmsym train"),
    ],
)
def test_data_and_givens_in_the_wrong_place_are_refused_with_the_fix(call, words):
    with pytest.raises(svmsym.InputError) as error:
        call()
    assert words in str(error.value)
