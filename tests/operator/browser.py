"""Headless Chromium, which can reach nothing but loopback, and the admin page in it."""

import os
from urllib.parse import urlencode

from selenium import webdriver
from selenium.webdriver.support.select import Select

from tests.operator.servers import eventually, program

_FLAGS = """
    headless disable-gpu disable-quic no-first-run disable-background-networking
    disable-component-update disable-sync disable-dev-shm-usage no-proxy-server
    window-size=1400,1300
"""


def chromium(profile):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in (*_FLAGS.split(), f"user-data-dir={profile}"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


class Page:
    """The admin page, used by what it shows: the words on buttons and beside fields."""

    def __init__(self, driver, url):
        self.driver, self.url = driver, url

    def open(self, address=""):
        self.driver.get("about:blank")
        self.driver.get(f"{self.url}/#{address}")

    def go(self, **place):
        """Like following a link."""
        self.driver.execute_script("location.hash = arguments[0]", urlencode(place, doseq=True))

    def sign_in(self, token):
        self.driver.get(f"{self.url}/health")
        self.driver.execute_script("sessionStorage.setItem('token', arguments[0])", token)
        self.open()
        self.shows("Needs attention", "h1")

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.driver.execute_script(script, selector)

    def shows(self, words, selector="main"):
        self.until(lambda: any(words in text for text in self.texts(selector)))

    def lists(self, selector, expected):
        self.until(lambda: self.texts(selector) == expected)

    def until(self, condition):
        try:
            return eventually(condition)
        except AssertionError:
            raise AssertionError(f"waited in vain; the page has {self.texts('body')}") from None

    def find(self, selector, words=""):
        """The first whose text starts with `words`. A dialog hides all else."""
        script = """
            const within = document.querySelector("dialog") ?? document;
            if (document.querySelector("[aria-busy]")) return null;
            return [...within.querySelectorAll(arguments[0])]
              .find(e => e.textContent.startsWith(arguments[1]));
        """
        return self.until(lambda: self.driver.execute_script(script, selector, words))

    def click(self, words, within=""):
        self.find(f"{within} :is(button, a, summary, .check)", words).click()

    def fill(self, **fields):
        for name, value in fields.items():
            field = self.find(f"[name={name}]")
            if field.tag_name == "select":
                Select(field).select_by_value(value)
            elif field.get_attribute("type") == "datetime-local":  # typed differently everywhere
                self.driver.execute_script("arguments[0].value = arguments[1]", field, value)
            else:
                if field.get_attribute("type") != "file":
                    field.clear()
                field.send_keys(str(value))

    def confirm(self, outcome):
        self.find("[name=proceed]").click()
        self.lists("dialog", [])
        self.shows(outcome, "#toast")

    def is_refused(self, cause):
        self.find("[name=proceed]").click()
        self.shows(cause, "dialog .problem")

    def errors(self):
        """Apart from the requests that the gateway refused."""
        severe = (e["message"] for e in self.driver.get_log("browser") if e["level"] == "SEVERE")
        return [message for message in severe if "responded with a status of 4" not in message]
