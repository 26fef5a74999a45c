"""The page in real Chromium and Firefox."""

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys

import svmsym
from tests.playground.driving import PROGRAMS, Page, started

LAST = ".point:last-child .mark"
CLIPPED = """return [...document.querySelectorAll(arguments[0])]
    .filter((node) => node.scrollWidth > node.clientWidth + 1).map((node) => node.textContent)"""
ANGLES = np.arange(22) * 2 * np.pi / 22
RING = [[round(3 * np.cos(t), 1), round(3 * np.sin(t), 1), 1] for t in ANGLES] + [[0.2, 0.1, -1]]


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=PROGRAMS)
def window(request, needs_program, address, downloads):
    programs = (needs_program(*names) for names in PROGRAMS[request.param])
    with started(request.param, *programs, downloads) as browser:
        yield Page(browser, address)


@pytest.fixture
def page(window):
    """No script may fail."""
    window.resize(1440, 900)
    assert window.open()
    yield window
    errors, window.errors[:] = list(window.errors), []
    assert errors == []


@pytest.fixture
def saved(page, downloads):
    def save(button, name):
        (path := downloads / name).unlink(missing_ok=True)
        page[f"#save-{button}"].click()
        page.until(lambda: path.exists() and path.stat().st_size)
        return path

    return save


def screen(page):
    """All that undo and the address must bring back."""
    fields = "[...document.querySelectorAll('textarea, #settings :is(select, input)')]"
    points = "[...document.querySelectorAll('.point')].map((p) => p.getAttribute('transform'))"
    return page.boundary(), page.run(f"return [{fields}.map((field) => field.value), {points}]")


def test_a_mouse_adds_drags_and_removes_points(page):
    seen = [page.select("#problem", "hard-margin")]
    page.mouse(x=60, y=-20).click().perform()
    seen.append(page.boundary())
    page.mouse(x=120, y=60).context_click().perform()
    seen.append(page.boundary())
    assert (page.count(".point.positive"), page.count(".point.negative")) == (5, 5)
    page.mouse(LAST).click_and_hold().move_by_offset(20, -5).move_by_offset(20, -5).perform()
    ActionChains(page.browser, 0).release().perform()
    assert len({*seen, page.boundary()}) == 4
    assert page.click("#undo") == seen[2]
    page.mouse(LAST).context_click().perform()
    assert page.boundary() == seen[1]
    middle = page.mouse(x=-90, y=20)
    middle.w3c_actions.pointer_action.click(button=1)
    middle.perform()
    assert page.count(".point") == 9


def test_a_finger_adds_drags_and_erases_points_and_a_scroll_adds_none(page):
    page.resize(390, 700)
    before = page.choose("-1")
    added = page.touch("#board", -30, 25)
    assert len({before, added, page.touch(LAST, slide=(30, 0))}) == 3
    assert page.count(".point.negative") == 5
    page.choose("erase")
    assert page.touch(LAST) == before
    page.choose("1")
    page.touch("#board", 140, 100, slide=(0, -120))
    assert page.count(".point") == 8


def test_the_address_brings_back_the_whole_page(page):
    page.mouse(x=60, y=-20).click().perform()
    page.retype("(xi[i])", "(xi[i]^2) # ξ²")
    page.select("#kernel", "rbf")
    page.fill("#given-C", "8")
    page.click("#zoom-out")
    page.choose("derivation")
    before, link = screen(page), page.browser.current_url
    for leave in (
        page.browser.refresh,
        lambda: (page.browser.get("about:blank"), page.browser.back()),
    ):
        leave()
        assert screen(page) == before
        assert page["#derivation"].is_displayed()
    page.open()
    page.browser.get(link)
    page.until(lambda: page.count(".point") == 9)
    assert screen(page) == before


@pytest.mark.parametrize("link", ["eyJwcmltYWwi", "eyJwb2ludHMiOjN9"])
def test_a_damaged_link_is_named(page, link):
    page.browser.get(f"{page.address}#{link}")
    page.until(lambda: "link is damaged" in page["#message"].text)
    assert page.count(".point") == 8


def test_undo_and_redo_cover_text_settings_points_and_view_without_empty_steps(page):
    changes = [
        lambda: page.retype("(xi[i])", "(xi[i]^2)"),
        lambda: page.fill("#given-C", "1/64"),
        lambda: page.select("#problem", "nu-svc"),
        lambda: page.click("#zoom-in"),
        lambda: page.load("The quadratic kernel"),
    ]
    screens = [screen(page)]
    for change in changes:
        change()
        screens.append(screen(page))
    page.mouse(LAST).click().perform()
    page.click("#fit")
    for expected in screens[-2::-1]:
        page.press(Keys.CONTROL, "z")
        assert screen(page) == expected
    assert not page["#undo"].is_enabled()
    page.press(Keys.CONTROL, Keys.SHIFT, "z")
    page.click("#redo")
    assert screen(page) == screens[2]


def test_the_downloads_pose_the_problem_on_screen_and_the_data_load_back(page, saved):
    page.load("C = 0.01")
    for kernel in ("linear", "rbf"):
        page.select("#kernel", kernel)
        data = saved("data", "points.csv")
        solution = svmsym.solve(saved("primal", "primal.svm"), data)
        assert page["#width"].text == f"{solution.geometry.width:.3g}"
    before = screen(page)
    page.click("#clear")
    page.run("arguments[0].hidden = false", page["#file"])
    page["#file"].send_keys(str(data))
    page.until(lambda: page.count(".point"))
    assert screen(page) == before


def test_a_handout_has_its_picture_and_clips_no_formula_on_a_phone(page, saved):
    page.load("Two clouds", "40 random points")
    handout = saved("handout", "handout.html")
    page.resize(360, 700)
    page.browser.get(handout.as_uri())
    assert page["figure img"].get_property("naturalWidth") > 0
    assert page.run(CLIPPED, "html, .formulas") == []


def test_a_constant_f_is_told_and_not_drawn(page):
    page.open(points=RING, view=[0, 0, 12])
    assert "best f is constant" in page["#message"].text
    assert (page["#width"].text, page["#upper"].get_dom_attribute("d")) == ("", "")
    assert page.select("#problem", "one-class") == ""
    assert page["#accuracy"].text == ""
    assert page.select("#problem", "svdd")
    assert (page.count(".point.plain"), page.count(".point.negative")) == (23, 0)
    assert {"inside", "outside"} <= set(page["#legend"].text.replace(",", "").split())


def test_smo_plays_to_the_solution(page):
    page.load("C = 0.001")
    accuracy = page["#accuracy"].text
    page.choose("step")
    page.click("#forward")
    assert page["#step-count"].text.startswith("step 1 of")
    assert (page.count(".point.marked"), "curvature" in page["#step"].text) == (2, True)
    assert page["#pair"].get_dom_attribute("d")
    page["#play"].click()
    page.until(lambda: "SMO stops" in page["#step"].text)
    assert (page["#accuracy"].text, accuracy, page["#play"].text) == ("55.6%", "55.6%", "Play")


def test_an_edited_default_wins_and_an_example_inherits_nothing(page):
    primal = page.value("#primal")
    page.fill("#given-C", "8")
    page.select("#problem", "hard-margin")
    small = page.fill("#primal", primal.replace("positive = 1", "positive = 1/100"))
    assert page.value("#given-C") == "1/100"
    page.select("#problem", "soft-margin")
    assert page.fill("#given-C", "0.01") == small
    page.select("#kernel", "poly")
    page.fill("#kernel-gamma", "1/32768")
    assert page.run(CLIPPED, "#kernel-gamma") == []
    page.load("Two rings", "40 random points")
    assert (page.value("#kernel-gamma"), page.value("#given-C")) == ("0.25", "1")


def test_a_bad_value_is_reported_at_its_field_and_harms_no_other_kernel(page):
    page.select("#kernel", "poly")
    assert page.fill("#kernel-degree", "two") == ""
    assert "two" in page["#kernel-degree-fault"].text
    assert not page["#error"].is_displayed()
    curved = page.select("#kernel", "rbf")
    assert curved
    page.select("#kernel", "formula")
    assert page.fill("#formula", "rbf") == curved
    assert page.value("#kernel") == "formula"
    page.fill("#formula", "x.z +")
    assert "ends too early" in page["#kernel-fault"].text
    page.select("#kernel", "linear")
    page.retype("1", "2^-5", "#given-C")
    assert page.value("#givens [type=range]") == "5"
    page["#givens [type=range]"].send_keys(Keys.ARROW_RIGHT)
    assert page.value("#given-C") == "1/16"
    page.until(lambda: page.count("#solvers:not(.stale) tbody tr") == 3)


def test_a_fault_in_a_line_that_wraps_is_marked_where_it_stands_and_markup_stays_text(page):
    markup = "<script>alert(1)</script><img src=icon.svg>"
    primal = page.value("#primal").replace("Soft-margin classifier", markup)
    page.fill("#primal", primal)
    assert markup in page["#title"].text
    assert page.fill("#primal", primal.replace("(xi[i])", f"(xi[i]){' + 0' * 40} + oops")) == ""
    assert page["#error"].text.startswith("line 8: oops")
    line, mark = page[".copy > :nth-child(8)"].rect, page[".copy mark"].rect
    assert line["y"] + mark["height"] < mark["y"] < line["y"] + line["height"]
    assert (
        page.run("return arguments[0].scrollHeight - arguments[0].clientHeight", page["#primal"])
        < 2
    )
    assert page.count("body script, body img") == 0


def test_a_row_of_a_table_singles_out_its_point_and_nothing_is_cut_at_1024_pixels(page):
    points = [
        [round(np.sin(k * k) + y, 2), round(np.cos(k), 2), y] for k, y in enumerate([1, -1] * 21)
    ]
    page.resize(1024, 768)
    page.open(points=points, view=[0, 0, 6], kernel="poly")
    assert "The explicit dual" in page.report("exact")
    assert page.run(CLIPPED, "#exact, #exact .formulas, #exact .table:has(.long)") == []
    row = page["#exact tr:has(.long)"]
    page.run("arguments[0].scrollIntoView({block: 'center'})", row)
    page.mouse("#exact tr:has(.long)").perform()
    assert page[".point.pointed text"].text == row.text.split()[0]


def test_on_a_phone_the_witness_is_uncovered_and_numbers_are_legible(page):
    page.resize(390, 700)
    assert page.load("No straight line will do") == ""
    assert (page.count(".point.marked"), "convex hulls" in page["#message"].text) == (4, True)
    board = page["#board"].rect
    assert page["#message"].rect["y"] >= board["y"] + board["height"]
    assert min(page[own].rect["height"] for own in ("#grid text", ".point text")) >= 12
    assert page.run(CLIPPED, "html") == []


def test_a_pasted_problem_is_drawn_and_a_working_is_marked_line_by_line(page):
    soft = page.boundary()
    pasted = (
        r"\min_{w,b,\xi} \frac12 \|w\|^2 + C \sum_i \xi_i \text{ s.t. } "
        r"y_i (w^\top x_i + b) \ge 1 - \xi_i, \xi_i \ge 0"
    )
    assert page.fill("#primal", pasted) == soft
    assert "C is taken to be positive" in page["#dual"].text
    page.select("#problem", "hard-margin")
    page.choose("working")
    lines = ["L = 1/2 ||w||^2 - sum_i a_i (y_i (w'x_i + b) - 1)", "", "dL/dw = w - sum_i a_i x_i"]
    page.fill("#working", "\n".join(lines))
    page.until(lambda: "goes wrong at line 3" in page["#marks"].text)
    verdicts = (
        "return [...arguments[0].previousSibling.children].map((line) => line.dataset.verdict)"
    )
    assert page.run(verdicts, page["#working"]) == ["right", None, "wrong"]


def test_a_regression_has_its_tube(page):
    narrow = page.load("A noisy wave", "40 random points")
    assert "tube, f ± 0.7" in page["#legend"].text
    assert page["#upper"].get_dom_attribute("d")
    assert page.fill("#given-epsilon", "1") not in ("", narrow)
    assert page["#accuracy-name"].text == "RMSE"


def test_fields_and_marks_follow_the_state_when_no_new_reply_describes_them(page):
    type_ = """const [field, ...texts] = arguments;
        for (const text of texts) {
            field.value = text;
            field.dispatchEvent(new InputEvent("input", {inputType: "insertText"}));
        }"""
    page.run(f"{type_}; document.getElementById('undo').click()", page["#given-C"], "18")
    assert page.value("#given-C") == "1"
    page.fill("#primal", "minimize (")
    page.fill("#given-C", "8")
    page.click("#undo")
    assert (page.value("#given-C"), page.value("#givens [type=range]")) == ("1", "10")
    page.select("#problem", "hard-margin")
    page.choose("working")
    page.fill("#working", line := "L = 1/2 ||w||^2 - sum_i a_i (y_i (w'x_i + b) - 1)")
    page.until(lambda: page.count("[data-verdict=right]"))
    page.run(type_, page["#working"], f"{line}x", line)
    assert page.count("[data-verdict=right]") == 1
