"""Times the admin page in Chromium on a large site.

    python -m tests.operator.page_speed FOLDER [--reporting 1000] [--postgresql]

The site has 100,000 devices. Some of them have sent 10 million readings of three values over the
last week, in turn. A SQLite site stays in FOLDER for the next run.
"""

import argparse
import os
import statistics
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from sqlalchemy import func, insert, select, text

from motekey.fleet import tokens
from motekey.home import Home
from motekey.settings import Settings
from motekey.store import schema
from tests.operator.browser import Page, chromium
from tests.operator.servers import Gateway
from tests.support import postgres

DEVICES, READINGS, WEEK_MS = 100_000, 10_000_000, 7 * 86_400_000
NAME = "node-000001"
ROUNDS = 3

_AT_ONCE = 500_000
_READINGS = """
    WITH RECURSIVE n(i) AS (
        SELECT CAST(:first AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < :last
    )
    INSERT INTO readings
        (device_id, epoch, sequence, measured_at, received_at, values_json, payload)
    SELECT 1 + i % :reporting, :epoch, i / :reporting, :start + i * :week / :all,
        :start + i * :week / :all,
        '{"temperature":-18.' || (i % 7) || ',"humidity":' || (40 + i % 9)
            || ',"battery":' || (2900 + i % 3) || '}',
        :nothing
    FROM n
"""
# Gives the milliseconds from a change of address to the first, and the finished, view.
_TIMER = """
    const [address, begun, finished, done] = arguments, start = performance.now();
    let first;
    const look = () => {
      const view = document.querySelector("main"), text = view.ariaBusy ? "" : view.textContent;
      if (new RegExp(begun).test(text)) first ??= performance.now() - start;
      if (first && new RegExp(finished).test(text)) done([first, performance.now() - start]);
      else setTimeout(look, 10);
    };
    addEventListener("hashchange", () => setTimeout(look), { once: true });
    location.hash = address;
"""
_VIEWS = {
    "a week's plots": (f"device={NAME}&period=week", "lowest", r"readings\."),
    "an hour's plots": (f"device={NAME}&period=hour", "readings?[. ]", r"readings?\."),
    "attention": ("view=attention", "Silent nodes", ""),
    "devices": ("view=devices", NAME, ""),
    "a search that finds the last": ("view=devices&search=DE-099999", "node-099999", ""),
    "a state that none is in": ("view=devices&state=cloned", "No device matches", ""),
    "a device's history": (f"device={NAME}&tab=history", "rekey", ""),
}


def _devices(now):
    for number in range(DEVICES):
        unique = (0x0012_4B00_0000_0000 + number).to_bytes(8)
        yield {
            **dict.fromkeys(("kid", "eui64", "credential", "public_key"), unique),
            **dict.fromkeys(("enrolled_at", "keyed_at"), now - WEEK_MS),
            **{"name": f"node-{number:06}", "suite": 2, "method": 0, "interval_s": 60},
            **{"handshakes": 1, "gateway_key_id": 1},
        }


def _sessions(now):
    for number in range(DEVICES):
        yield {
            **dict.fromkeys(("id", "device_id"), number + 1),
            **dict.fromkeys(("secrets", "message_3_digest", "message_4", "responses"), bytes(64)),
            **dict.fromkeys(("ordinal", "requests", "replay_highest", "replay_window"), 1),
            **dict.fromkeys(("established_at", "last_seen"), now - 10 * number),
            **{"suite": 2, "method": 0, "gateway_key_id": 1, "confirmed": True},
        }


def _fill(store, reporting):
    now = round(1000 * time.time())
    entry = {"at": now, "actor": "speed", "action": "rekey", "detail": ""}
    with store.write() as connection:
        connection.execute(insert(schema.devices), list(_devices(now)))
        connection.execute(insert(schema.sessions), list(_sessions(now)))
        entries = [entry | {"subject": device["name"]} for device in _devices(now)]
        connection.execute(insert(schema.audit), entries)
    shared = {"reporting": reporting, "epoch": bytes(8), "nothing": b"", "all": READINGS}
    shared |= {"start": now - WEEK_MS, "week": WEEK_MS}
    on_sqlite = store.engine.dialect.name == "sqlite"
    for first in range(0, READINGS, _AT_ONCE):
        with store.write() as connection:
            if on_sqlite:
                connection.execute(text("PRAGMA cache_size = -500000"))
            span = {"first": first, "last": first + _AT_ONCE - 1}
            connection.execute(text(_READINGS), shared | span)
    if not on_sqlite:
        with store.write() as connection:
            connection.execute(text("ANALYZE"))


def _cpu_s(pid):
    """Of a process and all below it."""
    ticks, children = 0, []
    with suppress(OSError):  # it has ended
        ticks = sum(
            map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15])
        )
        for task in Path(f"/proc/{pid}/task").iterdir():
            children += (task / "children").read_text().split()
    return ticks / os.sysconf("SC_CLK_TCK") + sum(map(_cpu_s, children))


def _measure(page):
    page.driver.set_script_timeout(110)
    print(
        f"Medians of {ROUNDS}. CPU is that of the gateway, the database and the browser together."
    )
    for label, view in _VIEWS.items():
        rounds = []
        for _ in range(ROUNDS):
            page.open("view=keys")  # loads the page anew, so it keeps no buckets
            page.shows("serving", "#health")
            before = _cpu_s(os.getpid())
            first, whole = page.driver.execute_async_script(_TIMER, *view)
            rounds.append((first / 1000, whole / 1000, _cpu_s(os.getpid()) - before))
        first, whole, cpu = map(statistics.median, zip(*rounds, strict=True))
        times = f"drawn in {first:.2f} s, whole in {whole:.2f} s, CPU {cpu:.2f} s"
        print(f"{label}: {times}; load {os.getloadavg()[0]:.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--reporting", type=int, default=1000, help="how many share the readings")
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(postgres.running()) if options.postgresql else None
        home = Home(scratch / "home" if server else options.folder / str(options.reporting))
        if not home.exists():
            home.create(Settings(database=server and server.new_database()))
        with home.open() as store:
            with store.read() as connection:
                filled = connection.scalar(select(func.max(schema.readings.c.id)))
            if not filled:
                _fill(store, options.reporting)
            token = tokens.add(store, f"speed {time.time()}", "viewer", 3600)
        gateway = stack.enter_context(Gateway(home, "--admin", "127.0.0.1:0"))
        page = Page(stack.enter_context(chromium(scratch / "browser")), gateway.url)
        page.sign_in(token)
        _measure(page)


if __name__ == "__main__":
    main()
