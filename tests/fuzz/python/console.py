"""A console's recording, and the list that is collected from it. The harness signs the proofs."""

import struct
from pathlib import Path

from motekey.collecting.collector import Collector
from motekey.collecting.listing import COLUMNS, Listing, Novelty
from motekey.fleet import credentials, proofs
from motekey.fleet.suites import P256
from motekey_common.errors import MotekeyError
from motekey_fw.paths import ROOT
from tests.fuzz.python.material import KEYS, file_of, plain_signature, point_of
from tests.fuzz.scripts import chosen, script, step, steps_of

TEXT, CLAIMS, LIST = range(3)
FORGED = 0x80

_CREDENTIALS = [credentials.for_public_key(P256, "node", point_of(key)).encoded for key in KEYS]


def _collector():
    return Collector(Listing(Path("list.csv")), str, str)


def fuzz(data):
    file_of(b"", "list.csv")
    collector = _collector()
    for action, flags, content in steps_of(data):
        known = len(collector.added)
        if action % 3 == TEXT:
            collector.feed(content)
        elif action % 3 == CLAIMS:
            collector.end_line()
            known, credential = len(collector.added), chosen(_CREDENTIALS, flags)
            key = chosen(KEYS, flags + (flags >= FORGED))
            proof = content + plain_signature(key, proofs.LABEL + content + credential)
            collector.feed(f"enrol credential={credential.hex()} proof={proof.hex()}\n".encode())
            assert flags < FORGED or len(collector.added) == known
        else:
            file_of(content, "list.csv")
            try:
                collector = _collector()
            except MotekeyError:
                assert Path("list.csv").read_bytes() == content
                return
        if len(collector.added) > known:
            assert Listing(Path("list.csv")).add(collector.added[-1]) is Novelty.LISTED


def seeds():
    def claims(node, flags=0, channel=26):
        network = struct.pack(">BBbBHHI", 1, 0, 2, channel, 0xABCD, 5683, 60)
        addresses = bytes([2, *bytes(6), node]) + b"\xfd" + bytes(7) + b"\xfd" + bytes(15)
        return step(CLAIMS, network + addresses + bytes(32) + b"cc2538".ljust(16, b"\0"), flags)

    stored = ROOT / "tests" / "keygen" / "stored"
    recording = step(TEXT, (stored / "console-1.log").read_bytes())
    return [
        script(recording, step(TEXT, b"motekey: halted reason=copied\nenrol credential=x\n")),
        script(step(LIST, (stored / "list-1.csv").read_bytes().strip()), recording),
        script(step(LIST, f"name,{','.join(COLUMNS)}\na,cut".encode()), claims(1), claims(1, 1)),
        script(claims(1), claims(2), claims(3, FORGED), claims(4, channel=5)),
    ]
