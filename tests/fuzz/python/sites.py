"""A site with something in most of its tables, and a way back to that state before each input."""

import sqlite3
from functools import cache
from pathlib import Path

from motekey.fleet import commands, updates
from motekey_fw import update_image
from tests.gateway.initiator import uplink
from tests.gateway.site import Site

UPDATE = update_image.parse(
    update_image.assemble(
        b"code", "cc2538", update_image.Version(2), update_image.Signer(b"key", lambda _: b"signed")
    )
)


class Snapshot:
    def __init__(self, home):
        self._live, self._kept = sqlite3.connect(home.path / "motekey.db"), sqlite3.connect("")
        self._live.backup(self._kept)

    def contents(self):
        return self._live.serialize()

    def put_back(self):
        """The readings' last id stays, or the store would count as overwritten at a checkpoint."""
        readings = "WHERE name = 'readings'"
        last = self._live.execute(f"SELECT seq FROM sqlite_sequence {readings}").fetchall()
        with self._kept:
            self._kept.executemany(f"UPDATE sqlite_sequence SET seq = ? {readings}", last)
        self._kept.backup(self._live)


@cache
def busy_site():
    """The site, and a device's session with it."""
    site = Site(Path("home").resolve())
    client = site.connect()
    site.post(client, uplink(0, 2))
    site.upload(client, "first", b"content")
    commands.queue(site.store, "node", b"command")
    updates.push(site.store, UPDATE, "node", force=True)
    site.enrol("a/b")
    return site, client
