"""What the admin page shows, and how it behaves between actions."""

import json
import os
import re
import signal
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys
from sqlalchemy import insert, update

from motekey.fleet import commands, devices, editing, refusals, tokens
from motekey.store import schema
from tests.gateway.initiator import decoded

# The queries behind the page are tried on both databases elsewhere.
pytestmark = pytest.mark.parametrize("running", ["sqlite"], indirect=True)

MARKUP = '<img src=x onerror="alert(1)">&amp;#'
DAY_S = 86400


@pytest.fixture(scope="module")
def site(running):
    made = running[0]
    for number in range(30):
        made.enrol(f"node-{number:02}")
    made.connect(MARKUP)
    editing.edit(made.store, MARKUP, editing.Changes(tag=("<i>tag",)))
    return made


def plant(site, name, values_by_age):
    site.enrol(name)
    shared = {"device_id": devices.named(site.store, name).id, "payload": b"", "received_at": 0}
    rows = [
        {"measured_at": round(1000 * (site.now - age)), "values_json": json.dumps(values)}
        for age, values in values_by_age.items()
    ]
    with site.store.write() as connection:
        connection.execute(insert(schema.readings).values(shared), rows)


def attribute(page, selector, name):
    return page.find(selector).get_dom_attribute(name)


def await_refresh(page):
    page.driver.execute_script("performance.clearResourceTimings()")
    page.driver.execute_script("document.dispatchEvent(new Event('visibilitychange'))")
    asked = "return performance.getEntriesByType('resource').map(one => one.name).join()"
    page.until(lambda: "attention" in page.driver.execute_script(asked))


@contextmanager
def emulated(page, what, **how):
    page.driver.execute_cdp_cmd(f"Emulation.set{what}Override", how)
    try:
        yield
    finally:
        page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        page.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": ""})


def test_signing_in_and_out_and_a_token_that_is_revoked(site, page):
    page.click("Sign out")
    page.find("#entry:not([hidden]) #token").send_keys("wrong\n")
    page.shows("not a token of this gateway", "#turned-away")
    page.find("#token").send_keys(tokens.add(site.store, "<b>guest", "viewer") + "\n")
    page.shows("<b>guest", "#holder")
    page.lists("#health", ["serving"])
    loaded = page.driver.execute_script("return performance.getEntriesByType('resource')")
    assert {one["name"].startswith(page.url) for one in loaded} == {True}
    tokens.revoke(site.store, "<b>guest")
    page.go(view="devices")
    page.shows("This token is revoked", "#turned-away")
    assert page.texts("main, #holder") == ["", ""]


def test_it_offers_only_what_the_role_may_do(site, page):
    commands.queue(site.store, MARKUP, b"x")
    operators = {"Command", "Rekey", "Cancel those that wait"}
    offers = {"viewer": set(), "operator": operators}
    offers["admin"] = operators | {"Import", "Enrol", "Edit", "Update", "Revoke", "Push an update"}
    for role, expected in offers.items():
        page.sign_in(tokens.add(site.store, role, role))
        offered = set(page.texts("main button"))
        for title, place in [
            ("Devices", {"view": "devices", "tag": "<i>tag"}),
            (MARKUP, {"device": MARKUP, "tab": "commands"}),
            ("Updates", {"view": "updates"}),
        ]:
            page.go(**place)
            page.shows(title, "h1")
            offered |= set(page.texts("main button"))
            assert page.texts("main :is(img, i)") == []
        assert offered == expected


def test_the_weeks_plot_shows_a_short_thaw_and_a_gap(site, page):
    thaw, gap = range(3 * DAY_S, 3 * DAY_S + 1200), range(5 * DAY_S, 5 * DAY_S + 6 * 3600)
    ages = (age for age in range(7 * DAY_S - 600, 0, -60) if age not in gap)
    plant(site, "freezer", {age: {"<b>heat</b>": 4.5 if age in thaw else -18} for age in ages})
    page.go(device="freezer")
    page.lists(".extremes", ["lowest -18, highest -18"])
    page.click("week")
    page.lists(".extremes", ["lowest -18, highest 4.5"])
    assert page.texts("figure h3") == ["<b>heat</b>"]
    band = attribute(page, ".band", "d")
    points = [(float(x), float(y)) for x, y in re.findall(r"([\d.]+) ([\d.]+)", band)]
    (left, floor), (right, _), (peak, top) = (
        min(points),
        max(points),
        min(points, key=lambda p: p[1]),
    )
    assert (peak - left) / (right - left) == pytest.approx(4 / 7, abs=0.01) and floor - top > 80
    assert (band.count("M"), len(page.texts(".gap"))) == (2, 1)
    assert float(attribute(page, ".gap", "width")) == pytest.approx((right - left) / 28, rel=0.05)

    plot = page.find("figure svg")
    start = peak - plot.size["width"] / 2 - 10
    drag = ActionChains(page.driver, 0).move_to_element_with_offset(plot, start, 0).click_and_hold()
    drag.move_by_offset(20, 0).release().perform()
    page.until(lambda: "since=" in page.driver.current_url and not page.texts(".gap"))
    assert page.texts(".extremes") == ["lowest -18, highest 4.5"]


def test_old_readings_have_their_date_and_zone_and_any_period_can_be_chosen(site, page):
    noon = datetime.fromtimestamp(site.now, UTC).replace(hour=12, minute=0) - timedelta(days=3)
    age = site.now - noon.timestamp()
    plant(site, "old", {age + 1200: {"n": 1}, age + 600: {"n": 2}, age: {"n": 3}})
    with emulated(page, "Timezone", timezoneId="Asia/Tokyo"):
        page.open("device=old")
        page.shows(f"{noon:%b} {noon.day}, {noon.year}", ".read-out")
        assert re.search(r"21:00:\d\d GMT\+9", page.texts(".read-out")[0])
        page.click("Other")
        page.fill(since=f"{noon:%F}T20:45", until=f"{noon:%F}T20:40")
        page.is_refused("must start before")
        page.fill(until=f"{noon:%F}T20:55")
        page.confirm("")
        page.lists(".extremes", ["lowest 2, highest 2"])


def test_any_of_many_values_can_be_plotted_and_damage_is_named(site, page):
    names = ["__proto__", *(f"v{number}" for number in range(15))]
    plant(site, "many", {age: dict.fromkeys(names, age) for age in (30, 20, 10)})
    with site.store.write() as connection:
        second = schema.readings.c.values_json.contains('"v14": 20')
        damage = update(schema.readings).where(second).values(values_json='{"v0":2x}')
        damaged = connection.scalar(damage.returning(schema.readings.c.id))
    page.go(device="many")
    page.lists("figure h3", names[:6])
    page.shows(f"Passed over as damaged: reading {damaged}.", "#extent")
    page.click("v14")
    page.click("v0")
    page.lists("figure h3", [names[0], *names[2:6], "v14"])


def test_a_refresh_and_a_reload_keep_the_operators_place(site, page):
    plant(site, "steady", {age: {"n": age} for age in range(3000, 0, -60)})
    page.go(device="steady", period="hour")
    ActionChains(page.driver, 0).move_to_element(page.find("figure svg")).perform()
    page.find(".cursor")
    [pointed], kid = page.texts(".read-out"), page.find("[data-key=Kid] code")
    page.driver.execute_script("getSelection().selectAllChildren(arguments[0])", kid)
    plant(site, "steady", {1: {"n": -5}})
    await_refresh(page)
    page.shows("51 readings", "#extent")
    assert page.texts(".extremes, .read-out") == ["lowest -5, highest 3000", pointed]
    assert page.driver.execute_script("return String(getSelection())") == kid.text

    page.click("Devices")
    page.click("never seen")
    page.find("input[type=search]").send_keys("NODE-")
    page.lists("td[data-label=Name]", [f"node-{number:02}" for number in range(25)])
    page.click("Next")
    page.shows("Page 2")
    page.driver.refresh()
    page.lists("td[data-label=Name]", [f"node-{number}" for number in range(25, 30)])
    assert page.find("input[type=search]").get_property("value") == "NODE-"
    assert page.texts(".choices [aria-current]") == ["never seen"]


def test_it_opens_on_refusals_counted_and_silent_nodes(running, site, page):
    site.now -= DAY_S
    site.connect("quiet")
    at = datetime.now(UTC)
    wrong = refusals.Refusal(at, "refused", "node-07", None, "wrong signature or MAC", "[::1]:1")
    refusals.record(site.store, [wrong] * 20)
    client = site.initiator("banned")
    devices.revoke(site.store, "banned")
    client.take_message_2(decoded(running[1].send(client.hello())).payload)
    running[1].send(client.message_3_alone())
    page.lists("td[data-label=Why]", ["revoked", "wrong signature or MAC"])
    assert page.texts("td[data-label=Times]") == ["1", "20"]
    assert page.texts("[data-key='Silent nodes'] td a") == ["quiet"]
    page.click("Devices")
    page.shows("refused: wrong signature or MAC", "[data-key=node-07]")
    page.click("node-07")
    page.shows(": wrong signature or MAC", "main .problem")


def test_by_keyboard_alone_and_on_a_phone(site, page):
    def press(*keys):
        ActionChains(page.driver, 0).send_keys(*keys).perform()

    def tab_to(words):
        for _ in range(60):
            press(Keys.TAB)
            if page.driver.switch_to.active_element.accessible_name.startswith(words):
                return
        pytest.fail(f"no stop for {words}")

    name = "cellar_" + "x" * 57
    plant(site, name, {age: {"n": age} for age in (900, 600, 300)})
    with emulated(page, "DeviceMetrics", width=360, height=640, deviceScaleFactor=1, mobile=False):
        fits = "const root = document.documentElement; return root.scrollWidth <= root.clientWidth"
        assert page.driver.execute_script(fits)
        for words, title in (("Devices", "Devices"), (name, name)):
            tab_to(words)
            press(Keys.ENTER)
            page.shows(title, "h1")
            assert page.driver.execute_script(fits)
        assert page.driver.execute_script("return scrollY") == 0
        tab_to("Command")
        press(Keys.ENTER, "hello", Keys.ENTER)
        page.shows("hello", "td")
        assert [one.payload for one in commands.listed(site.store, name)] == [b"hello"]
        assert page.driver.switch_to.active_element.text == "Command"
        page.driver.back()
        page.find("figure")
        tab_to("n: lowest 300")
        press(Keys.HOME, Keys.ARROW_RIGHT)
        page.lists(".read-out b", ["600"])


def test_a_frozen_gateway_is_not_shown_as_serving(running, page):
    gateway = running[1].process.pid
    children = Path(f"/proc/{gateway}/task/{gateway}/children").read_text().split()
    frozen = [gateway, *map(int, children)]
    page.lists("#health", ["serving"])
    try:
        for process in frozen:
            os.kill(process, signal.SIGSTOP)
        page.shows("This page is out of date", "#problem")
        assert page.texts("#health") == ["out of date"]
    finally:
        for process in frozen:
            os.kill(process, signal.SIGCONT)
    page.lists("#problem, #health", ["serving", ""])


def test_long_lists_are_turned_page_by_page(site, page):
    at = datetime.now(UTC)
    strangers = [refusals.Refusal(at, "refused", None, bytes([n]), "why", "") for n in range(30)]
    refusals.record(site.store, strangers)
    for view in ("refusals", "audit"):
        page.go(view=view)
        page.find(f"#menu [aria-current][href$={view}]")
        page.until(lambda: len(page.texts("tbody tr")) == 25)
        first = attribute(page, "tbody tr", "data-key")
        page.click("Next")
        page.shows("Page 2")
        page.until(lambda first=first: attribute(page, "tbody tr", "data-key") != first)
