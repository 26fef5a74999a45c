"""Starting the playground and working its page, for the tests and for benchmarks/playground.py."""

import base64
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.support.ui import Select, WebDriverWait

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PROGRAMS = {
    "chromium": (("chromium", "chromium-browser"), ("chromedriver",)),
    "firefox": (("firefox-esr", "firefox"), ("geckodriver",)),
}
"""The names under which each browser and its driver may be on the PATH."""


@contextmanager
def running_playground(*options):
    """Gives its address, on a free port of the loopback interface."""
    command = [sys.executable, "-m", "svmsym", "playground", "--port", "0", "--no-browser"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def started(name, program, driver, downloads="."):
    if name == "firefox":
        options, start, service = (
            webdriver.FirefoxOptions(),
            webdriver.Firefox,
            webdriver.FirefoxService,
        )
        options.add_argument("--headless")
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
        options.set_preference("browser.download.alwaysOpenPanel", False)
    else:
        options, start, service = (
            webdriver.ChromeOptions(),
            webdriver.Chrome,
            webdriver.ChromeService,
        )
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        for flag in FLAGS + ["--no-sandbox"] * is_root:
            options.add_argument(flag)
        preferences = {
            "download.default_directory": str(downloads),
            "profile.default_content_setting_values.automatic_downloads": 1,
        }
        options.add_experimental_option("prefs", preferences)
    options.binary_location, options.enable_bidi = program, True
    return start(options=options, service=service(driver))


class Page:
    def __init__(self, browser, address):
        self.browser, self.address, self.errors = browser, address, []
        browser.script.add_javascript_error_handler(self.errors.append)
        self.resize(1440, 900)

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def open(self, **state):
        """Afresh, from a link with these parts of the state."""
        link = base64.urlsafe_b64encode(json.dumps(state).encode()).decode()
        self.browser.get("about:blank")
        self.browser.get(f"{self.address}#{link}" if state else self.address)
        return self.boundary()

    def resize(self, width, height):
        size = {"width": width, "height": height}
        context = self.browser.current_window_handle
        self.browser.browsing_context.set_viewport(context=context, viewport=size)

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def count(self, selector):
        return self.run("return document.querySelectorAll(arguments[0]).length", selector)

    def value(self, selector):
        return self[selector].get_property("value")

    def until(self, holds, pause=0.02):
        WebDriverWait(self.browser, 40, pause).until(lambda _: holds())

    def boundary(self):
        """Once the picture has caught up."""
        self.until(lambda: self.count("#board[aria-busy=false]"))
        return self["#boundary"].get_dom_attribute("d")

    def mouse(self, selector="#board", x=0, y=0):
        return ActionChains(self.browser, 0).move_to_element_with_offset(self[selector], x, y)

    def touch(self, selector, x=0, y=0, slide=(0, 0)):
        actions = ActionBuilder(self.browser, PointerInput("touch", "finger"), duration=0)
        finger = actions.pointer_action.move_to(self[selector], x, y).pointer_down()
        for _ in range(2 * any(slide)):
            finger.move_by(slide[0] // 2, slide[1] // 2)
        finger.pointer_up()
        actions.perform()
        return self.boundary()

    def press(self, *keys):
        """The last key, while the others are held."""
        actions = ActionChains(self.browser, 0)
        for key in keys:
            actions.key_down(key)
        for key in reversed(keys):
            actions.key_up(key)
        actions.perform()
        return self.boundary()

    def click(self, selector):
        self[selector].click()
        return self.boundary()

    def choose(self, value):
        return self.click(f"label:has([value='{value}'])")

    def select(self, selector, value):
        Select(self[selector]).select_by_value(value)
        return self.boundary()

    def load(self, example, group=""):
        within = f"*[@label='{group}']/" * bool(group)
        self.browser.find_element("xpath", f"//{within}option[.='{example}']").click()
        return self.boundary()

    def fill(self, selector, text):
        """Pastes the text over all that the field has."""
        paste = """const [field, text] = arguments; field.focus(); field.value = text;
            field.dispatchEvent(new InputEvent("input", {inputType: "insertFromPaste"}))"""
        self.run(paste, self[selector], text)
        return self.boundary()

    def retype(self, old, new, selector="#primal"):
        select = """const [area, old] = arguments, at = area.value.indexOf(old);
            area.focus(); area.setSelectionRange(at, at + old.length)"""
        self.run(select, self[selector], old)
        ActionChains(self.browser, 0).send_keys(new or Keys.BACKSPACE).perform()
        return self.boundary()

    def report(self, tab, selector=None):
        """A panel's report, once it has caught up."""
        self.choose(tab)
        selector = selector or f"#{tab}"
        self.until(lambda: self.count(f"{selector}:not(.stale)"))
        return self[selector].text
