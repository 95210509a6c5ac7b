"""Edits to a backup, whose HMAC the harness then repairs.

A step's action names a line and an edit, its flags a cell, and its bytes are JSON or plain text.
A refused backup changes nothing, and after any other the store can be backed up again.
"""

import copy
import gzip
import hmac
import json
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cryptography.hazmat.primitives.serialization import Encoding

from motekey.backup import archive, restore
from motekey.fleet import authorities, credentials, editing, enrolment, stream_keys, tokens
from motekey.fleet.suites import P256
from motekey.home import Home
from motekey.store.database import Store
from motekey.wire.motekey_pb2 import FirmwareReport
from motekey_common.errors import MotekeyError
from tests.fuzz.python.material import certificate, file_of
from tests.fuzz.python.sites import Snapshot, busy_site
from tests.fuzz.scripts import chosen, script, step, steps_of
from tests.gateway.initiator import uplink

CELL, FIELD, REPEAT, DROP, LINE, FILE = range(6)
_EDITS = 8
INTO_NEW_SITE = 0x80


@dataclass(frozen=True)
class _OpenHome(Home):
    """Opening a store, and compiling its queries again, would take most of the time."""

    store: Store | None = None

    def furnished(self, _):
        return nullcontext((self.store, None))


@cache
def prepare():
    """The backup's lines, and the homes to restore it into: its own, and a new site's."""
    site, client = busy_site()
    tokens.add(site.store, "reader", "viewer")
    stream_keys.keep(site.store, "node", 30 * 86400)
    site.post(client, FirmwareReport(image=bytes(8)).SerializeToString(), path="fw")
    editing.edit(site.store, "node", editing.Changes(interval_s=5, tag=("cold",)))
    ca = certificate(0, 0, is_ca=True).public_bytes(Encoding.DER)
    authorities.add(site.store, [ca], False, enrolment.NO_EXTRAS)
    archive.write(site.store, path := Path("backup.gz"))
    # The site moves on, so that there is something to reconcile.
    enrolment.replace_credential(site.store, "a/b", credentials.generate(P256, "a/b").credential)
    site.post(client, uplink(2))
    (new := Home(Path("new").resolve())).create()
    lines = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()[:-1]]
    homes = _OpenHome(site.home.path, store=site.store), _OpenHome(new.path, store=new.open())
    return lines, [(home, Snapshot(home)) for home in homes]


def _value(content):
    with suppress(ValueError, RecursionError):
        return json.loads(content)
    return content.decode(errors="replace")


def _edited(steps):
    genuine = prepare()[0]
    lines = copy.deepcopy(genuine)
    texts = {}
    for action, place, content in steps:
        number, edit = action // _EDITS % len(lines), action % _EDITS
        line, place = lines[number], place % INTO_NEW_SITE
        intact = all(line[key] == genuine[number][key] for key in ("table", "columns"))
        if edit == FIELD:
            line[chosen([key for key in line if key != "rows"], place)] = _value(content)
        elif edit == CELL and intact:
            row, column = divmod(place, len(line["columns"]))
            chosen(line["rows"], row)[column] = _value(content)
        elif edit == REPEAT:
            line["rows"].append([*chosen(line["rows"], place)])
        elif edit in (DROP, LINE):
            texts[number] = content + b"\n" if edit == LINE else b""
    return b"".join(texts.get(n, json.dumps(line).encode() + b"\n") for n, line in enumerate(lines))


def fuzz(data):
    steps, own = steps_of(data), busy_site()[0].store
    text = _edited(steps)
    mac = hmac.new(own.vault.backup_key, text, "sha256").hexdigest()
    packed = gzip.compress(text + b'{"hmac":"%s"}\n' % mac.encode(), 0, mtime=0)
    for action, place, content in steps:
        if action % _EDITS == FILE:
            packed = packed[:place] + content + packed[place + len(content) :]
    home, snapshot = prepare()[1][steps[0][1] >= INTO_NEW_SITE]
    snapshot.put_back()
    before = snapshot.contents()
    try:
        restore.restore(home, file_of(packed), Path("home/master.key"))
    except MotekeyError:
        assert snapshot.contents() == before
        return
    archive.write(home.store, again := Path("again.gz"))
    again.unlink()


def seeds():
    def edit(kind, line, place=0, content=b""):
        return step(line * _EDITS + kind, content, place)

    return [
        edit(REPEAT, 4),
        edit(FIELD, 0, INTO_NEW_SITE + 2, b"5"),
        script(edit(CELL, 2, 1, b"other"), edit(CELL, 7, 2, b"00")),
        script(edit(CELL, 0, 0, b'"00"'), edit(FILE, 0, 3, b"\x08")),
        edit(LINE, 3, 0, b'{"table":"counters","columns":["name","value"],"rows":[["a",1]]}'),
        edit(DROP, 5, INTO_NEW_SITE),
        script(edit(CELL, 2, 3, b"01"), edit(REPEAT, 2, 1), edit(CELL, 1, 1, b"ee")),
        edit(DROP, 2),  # the devices, to which later rows refer
        edit(CELL, 2, 3, b"7"),
    ]
