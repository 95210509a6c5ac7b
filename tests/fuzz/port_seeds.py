"""First inputs for the harnesses of the bridge's firmware and of the ports' records."""

import struct

from motekey.router import mac, messages
from motekey_fw.boards import NATIVE
from motekey_fw.identity import BANK_BYTES, Template
from motekey_fw.image import hex_text
from tests.fuzz.scripts import script, step
from tests.node.model_gateway import GATEWAY, NODE

# The actions and flags of c/bridge.c and c/records.c.
BYTES, MESSAGE, FRAME, PAUSE = range(4)
BUSY, ACKNOWLEDGED = 1, 2
TEMPLATE, SETTINGS, IDENTITY_FILE = range(3)
DAMAGED = 0x80


def bridge():
    configure = step(MESSAGE, struct.pack(">cBBH8s", b"C", 1, 26, 0xABCD, b"a router"))
    frame = mac.DataFrame(1, 0xABCD, b"one node", b"a router", True, b"\xc0\xdb").encode()
    sends = [step(MESSAGE, b"S\1\2" + frame[:-2], flags) for flags in (0, BUSY, ACKNOWLEDGED)]
    return [
        script(configure, *sends, step(FRAME, frame[:-2]), configure, step(PAUSE, flags=99)),
        script(step(BYTES, messages.send(1, 2, frame) + bytes(140)), configure, sends[0]),
    ]


def records():
    own = NODE.identity(GATEWAY, 0, False)
    template = Template(own.suite, 0, "host", own.gateway_credential, b"", own.network)
    start, seed = step(TEMPLATE, template.encode()), own.first_record(bytes(32))
    key = b"\1\0\0\0" + NODE.scalar.ljust(36, b"\0") + bytes(152)
    slots = [step(SETTINGS, bytes([1, generation, 3, 0]) + b"old") for generation in (255, 0)]
    banks = [(bank.start, bytes(BANK_BYTES)) for bank in NATIVE.banks]
    text = hex_text([*banks, (NATIVE.identity.start, b"MKID")]).encode()
    return [
        start,
        script(start, step(0, key), step(0, seed)),
        script(start, step(0, key, DAMAGED), step(0, seed)),
        script(*slots, step(0, b"old"), step(0, b"new"), step(0, bytes(65))),
        script(step(SETTINGS), step(0), step(0, b"first")),
        step(IDENTITY_FILE, text),
        step(IDENTITY_FILE, text[:20] + text[30:]),  # a line that is cut short
    ]
