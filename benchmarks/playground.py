"""How long the playground's picture takes to follow a drag, in real Chromium.

    python benchmarks/playground.py [CASE ...]

A time runs from the pointer's event to the first frame after the new boundary is in the page.
"""

import shutil
import statistics
import sys
from pathlib import Path

from harness import milliseconds, print_header, print_row
from selenium.webdriver import ActionChains

sys.path.append(str(Path(__file__).parents[1]))
from tests.playground.driving import Page, running_playground, started

MOVES = 20
CASES = {
    "linear": ("Two clouds", "soft-margin", "linear", "1"),
    "linear, C = 1000": ("Two clouds", "soft-margin", "linear", "1000"),
    "quadratic": ("Two rings", "soft-margin", "poly", "1"),
    "RBF": ("Two moons", "soft-margin", "rbf", "1"),
    "RBF, C = 1000": ("Two clouds", "soft-margin", "rbf", "1000"),
    "hard margin, inseparable": ("Two rings", "hard-margin", "linear", None),
    "regression, RBF": ("A noisy wave", "epsilon-svr", "rbf", "1"),
    "one class, RBF": ("Two clouds", "one-class", "rbf", None),
}
STOPWATCH = """
const board = document.getElementById("board");
let began = null;
window.times = [];
board.addEventListener("pointermove", (event) => event.buttons && (began = event.timeStamp));
new MutationObserver(() => {
  if (board.ariaBusy !== "false" || began === null) return;
  const start = began;
  began = null;
  requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - start)));
}).observe(board, { attributeFilter: ["aria-busy"] });
"""


def drag_times(page, shape, problem, kernel, C):
    page.open()
    page.load(shape, "200 random points")
    page.select("#problem", problem)
    page.select("#kernel", kernel)
    if C:
        page.fill("#given-C", C)
    page.until(lambda: page.count("#solvers:not(.stale)"))
    page.run(STOPWATCH)
    page.mouse(".point:last-child .mark").click_and_hold().perform()
    for move in range(MOVES):
        ActionChains(page.browser, 0).move_by_offset(12 if move % 10 < 5 else -12, 0).perform()
        page.until(lambda count=move: page.run("return times.length") > count, pause=0.05)
    ActionChains(page.browser, 0).release().perform()
    return [time / 1000 for time in page.run("return times")]


def main():
    programs = shutil.which("chromium"), shutil.which("chromedriver")
    if not all(programs):
        sys.exit("this needs chromium and chromedriver on the PATH")
    with running_playground() as address, started("chromium", *programs) as browser:
        page = Page(browser, address)
        print_header("200 points", "median, ms", "worst, ms")
        for name in sys.argv[1:] or CASES:
            times = drag_times(page, *CASES[name])
            print_row(name, milliseconds(statistics.median(times)), milliseconds(max(times)))


if __name__ == "__main__":
    main()
