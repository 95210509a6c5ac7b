"""Each action is done on the page, and then looked for in the store."""

import csv
import time
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from sqlalchemy import update

from motekey.fleet import applicants, audit, commands, devices, editing, rotation, sessions, updates
from motekey.store import schema
from motekey.wire.motekey_pb2 import Reading, Uplink, Value
from tests.gateway.test_trust import Maker
from tests.operator.lists import HEADER, NAMES, POINTS, ROWS, as_csv, as_xlsx
from tests.update.chip import image
from tests.update.test_gateway import get, report


@pytest.fixture
def site(running, cli, monkeypatch):
    monkeypatch.setenv("MOTEKEY_HOME", str(running[0].home.path))
    return running[0]


def tagged(site, tag, *names):
    clients = [site.connect(name) for name in names]
    for name in names:
        editing.edit(site.store, name, editing.Changes(tag=(tag,)))
    return clients


def written(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(name).absolute()


def test_enrol_edit_and_tag(site, page):
    page.click("Enrol")
    page.fill(name="meter", key="04" + "11" * 64, method="3", interval=900, tags="a, b\nroof")
    page.is_refused("not a point")
    page.fill(key=POINTS[3].hex())
    page.confirm("Enrolled meter.")
    new = devices.named(site.store, "meter")
    assert (new.public_key, new.method, new.interval_s) == (POINTS[3], 3, 900)
    assert new.tags == ("a, b", "roof")

    page.click("Edit")
    page.fill(interval="")  # which the gateway would leave as it is
    assert page.find("[name=interval]").get_property("validationMessage")
    page.fill(name="gas/1", interval=60, tags="roof\ngas")
    page.click("Expects")
    page.confirm("Updated gas/1.")
    edited = devices.named(site.store, "gas/1")
    assert (edited.id, edited.tags, edited.interval_s) == (new.id, ("gas", "roof"), 60)
    assert not edited.message_4
    page.shows("gas/1", "h1")
    page.click("History")
    page.lists("td[data-label=Who]", ["token browser 127.0.0.1"])
    page.click("Audit log")
    page.find("input[type=search]").send_keys("meter")
    page.lists("td[data-label=Action]", ["rename", "enrol"])


def test_import_with_a_preview(site, page):
    before = devices.count(site.store)
    page.click("Import")
    page.fill(file=written("bad.csv", as_csv([HEADER, ROWS[0], ["<b>", "", "04", 0]])))
    page.is_refused("Bad rows in bad.csv: 1.")
    assert page.texts("dialog td[data-label=Line]") == ["3"]
    page.fill(file=written("good.xlsx", as_xlsx([HEADER, *ROWS])))
    page.click("Preview")
    page.lists("dialog td[data-label=Name]", NAMES)
    page.fill(tags="batch")  # a change takes the preview back
    page.click("Preview")
    page.shows("Enrol 3 devices", "[name=proceed]")
    assert devices.count(site.store) == before
    page.confirm("Enrolled 3 devices.")
    assert {device.name for device in devices.listed(site.store, "batch")} == set(NAMES)
    [entry] = audit.listed(site.store, 1)
    assert (entry.actor, entry.detail) == ("token browser 127.0.0.1", "3 devices from good.xlsx")


def test_approve_and_reject(site, page, cli):
    maker = Maker(site, cli)
    maker.trust()
    wanted, stray = maker.device("wanted"), maker.device("stray")
    assert not maker.knock(wanted) and not maker.knock(stray)
    page.click("Approvals")
    page.click("Reject", "[data-key=stray]")
    page.confirm("Rejected stray.")
    page.lists("td[data-label=Name]", ["wanted"])
    page.click("Approve", "[data-key=wanted]")
    page.fill(tags="new")
    page.confirm("Enrolled wanted.")
    assert devices.named(site.store, "wanted").tags == ("new",)
    assert maker.knock(wanted) and not maker.knock(stray)
    assert applicants.waiting(site.store) == []
    page.click("rejected")
    page.lists("td[data-label=Name]", ["stray"])


def test_command_rekey_and_revoke(site, page):
    client = site.connect("pump")
    page.go(device="pump")
    page.click("Command")
    page.fill(payload="<b>\u00f6ffnen")
    page.confirm("Queued for pump.")
    page.click("Command")
    page.fill(payload="0x01 f", form="hex")
    page.is_refused("two hex digits")
    page.fill(payload="0x01 ff")
    page.confirm("Queued for pump.")
    page.lists("td[data-label=State]", ["queued", "queued"])
    assert page.texts("td[data-label=Text]") == ["", "<b>\u00f6ffnen"]
    first = site.report(client).command
    assert first.payload == "<b>\u00f6ffnen".encode()
    assert site.report(client, confirmed_command=first.id).command.payload == b"\x01\xff"
    page.go(device="pump", tab="commands", again=1)
    page.lists("td[data-label=State]", ["sent", "confirmed"])
    page.click("Cancel those")
    page.confirm("Cancelled 1 command.")
    assert [one.state for one in commands.listed(site.store, "pump")] == ["confirmed", "cancelled"]

    page.click("Rekey")
    page.confirm("Asked pump to renew.")
    assert site.report(client).rekey

    page.click("Revoke")
    page.driver.switch_to.active_element.send_keys("\n")
    page.lists("dialog", [])
    assert not devices.named(site.store, "pump").revoked
    page.click("Revoke")
    page.confirm("Revoked pump.")
    assert devices.named(site.store, "pump").revoked
    page.lists("main > div > header button", ["Edit"])


def test_a_group_is_commanded_rekeyed_and_revoked(site, page):
    members = "vine-1", "vine-2"
    tagged(site, "vines", *members)
    site.connect("vine-3")
    page.go(view="devices", tag="vines")
    page.click("Command")
    page.fill(payload="water")
    page.confirm("Queued for 2 devices.")
    page.click("Rekey")
    page.click("End the sessions now")
    page.confirm("Ended the sessions of 2 devices.")
    everyone = [devices.named(site.store, name) for name in (*members, "vine-3")]
    assert [len(commands.listed(site.store, one.name)) for one in everyone] == [1, 1, 0]
    assert [sessions.count(site.store, one) for one in everyone] == [0, 0, 1]
    page.click("Revoke")
    page.fill(tag="vine")
    page.is_refused("not the tag")
    page.fill(tag="vines")
    page.confirm("Revoked 2 devices.")
    assert [devices.named(site.store, one.name).revoked for one in everyone] == [True, True, False]


def test_an_update_is_pushed_followed_and_stopped(site, page):
    [client, *_] = tagged(site, "lamps", "lamp-1", "lamp-2", "lamp-3")
    page.click("Updates")
    page.click("Push an update")
    page.fill(file=written("notes.bin", "text"), target="lamps")
    page.is_refused("not an update")
    page.fill(file=written("new.bin", (new := image("1.1.0", size=3000)).content))
    page.confirm("Version 1.1.0 waits for 3 devices.")
    report(site, client)
    assert get(site, client, 64, 1, new.digest[:8].hex()).payload == new.content[2048:2080]
    page.click("Stop", "[data-key=lamp-2]")
    page.confirm("Stopped 1 update.")
    share = f"downloading {204800 // len(new.content)}%"
    page.lists("td[data-label=State]", [share, "cancelled", "waiting"])
    page.click("Stop all")
    page.confirm("Stopped 2 updates.")
    assert {one.state for one in updates.statuses(site.store, tag="lamps")} == {"cancelled"}


def test_a_clone_alarm_is_cleared_and_losses_are_dismissed(site, page):
    client = site.connect("twin")
    site.report(client, epoch=bytes(8), dropped=7)
    with site.store.write() as connection:
        twin = update(schema.devices).where(schema.devices.c.name == "twin")
        connection.execute(twin.values(cloned_at=round(1000 * time.time())))
    page.go(device="twin")
    page.click("Clear alarm")
    page.confirm("The alarm is cleared.")
    assert devices.named(site.store, "twin").cloned_at is None
    page.click("Attention")
    page.lists("td[data-label=Dropped]", ["7"])
    page.click("Dismiss", "[data-key=twin]")
    page.confirm("Dismissed.")
    page.lists("td[data-label=Dropped]", [])
    assert audit.listed(site.store, 1, "twin")[0].detail == "7 readings"
    assert devices.named(site.store, "twin").readings_dropped == 7


def test_readings_and_uploads_are_downloaded(site, page, tmp_path):
    name, content = "=1+\u00fc;@x", bytes(range(256)) * 9
    client = site.connect(name)
    ages = (2 * 86400, 600, 0)
    taken = [Reading(values=[Value(name=";=cmd", mantissa=age)], age=age) for age in ages]
    site.post(client, Uplink(epoch=bytes(8), readings=taken).SerializeToString())
    site.upload(client, "dump.hta", content)
    folder = tmp_path / "downloads"
    behaviour = {"behavior": "allow", "downloadPath": str(folder)}
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)

    page.go(device=name)
    page.click("Download", "main")
    page.confirm("Downloaded.")
    [file] = page.until(lambda: list(folder.glob("readings-*.csv")))
    assert file.read_bytes().startswith(b"\xef\xbb\xbfdevice,")
    rows = list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))
    assert [(row["device"], row["values"]) for row in rows] == [
        ("'=1+\u00fc;'@x", f'{{"\\u003b=cmd": {age}}}') for age in ages[1:]
    ]
    file.unlink()
    moment = datetime.fromisoformat(rows[0]["measured_at"])
    since, until = ((moment + timedelta(seconds=s)).isoformat() for s in (-0.001, 0.001))
    page.go(device=name, since=since, until=until)
    page.shows(": 1 reading.", "#extent")
    page.click("Download", "main")
    page.confirm("Downloaded.")
    [file] = page.until(lambda: list(folder.glob("readings-*.csv")))
    assert list(csv.DictReader(file.read_text("utf-8-sig").splitlines())) == rows[:1]

    page.click("Downloads")
    page.click("Save")
    page.until(lambda: list(folder.glob("dump.hta.bin")))
    assert (folder / "dump.hta.bin").read_bytes() == content


def test_a_key_rotation_is_followed(site, page):
    client = site.connect("static", 3)
    others = set(rotation.needing(site.store, site.gateway[3].kid)) - {"static"}
    [new] = rotation.rotate(site.store, method=3)
    page.click("Gateway keys")
    page.click(f"{len(others) + 1} device")
    page.shows("static", "td")
    assert site.report(client).next_gateway_credential == new.encoded
    for name in (*others, "static"):
        devices.revoke(site.store, name)
    page.click("Gateway keys")
    page.shows(f"motekey gateway retire {site.gateway[3].kid.hex()}")
