"""First inputs and constants for the harnesses, from our own encoders. None is random."""

import aiocoap
import cbor2

from motekey.crypto import key_files
from motekey.fleet.suites import SERVED_SUITES
from motekey.wire.motekey_pb2 import Command, Downlink
from motekey_common.reference.encoding import compact, sequence
from motekey_fw.curves.registry import read_curve
from motekey_fw.paths import ROOT
from tests.fuzz.scripts import script, step
from tests.gateway.initiator import EDHOC_PATH, datagram, uplink
from tests.node.model_gateway import GATEWAY, KEY_HINT, NODE, Party
from tests.port import air, test_neighbours, test_rpl

SEALED = ROOT / "tests" / "crypto" / "fixtures"
PROOF_BYTES = {0: 64, 1: 8, 3: 8}
EAD = sequence(0, b"padding", 7)
METHODS = (0, 3, 1)
TAMPER = 0x80

# The actions of c/lowpan.c, c/conversation.h, c/gateway.c and c/upload.c.
HEAR_FRAME, HEAR_PAYLOAD, HEAR_DATAGRAM, SEND, PAUSE = range(5)
DATAGRAM, RESPONSE, PROTECTED, WAIT, QUEUE, MESSAGE_2, MESSAGE_4 = range(7)
MESSAGE_1, MESSAGE_3, FORGED_3, REQUEST, STORED = range(1, 6)
ANSWER, GO_ON, LET_TIME_PASS, SEND_DATA = range(4)


def request(*arguments, **options):
    encoded = datagram(*arguments, **options)
    return encoded[:2] + b"idTK" + encoded[6:]  # without the counter in its id and token


def plaintext(code, payload=b"", **options):
    """A message without its header and token, as OSCORE protects it."""
    encoded = datagram(payload, code=code, **options)
    return encoded[1:2] + encoded[6:]


def message_1(method, suites=2, g_x=NODE.x):
    return sequence(method, suites, g_x, -24, KEY_HINT, GATEWAY.kid)


def proved(party, proof_bytes, ead=b""):
    """PLAINTEXT_3, or the end of PLAINTEXT_2. A harness turns zeros into the right proof."""
    return compact(party.kid) + cbor2.dumps(bytes(proof_bytes)) + ead


def lowpan():
    def heard(*frames):
        # `air` numbers its frames from a counter that other tests move.
        return [step(HEAR_FRAME, f[:2] + bytes([n]) + f[3:]) for n, f in enumerate(frames)]

    send, data = step(SEND, b"reading"), bytes(range(200))
    advertisement = air.frame(air.advertisement(options=air.prefix_option()))
    solicitations = [
        test_neighbours.solicitation(air.NODE_GLOBAL, source) for source in (air.ROUTER_LOCAL, "::")
    ]
    dodag = heard(test_rpl.dio(), test_rpl.dao_ack(), test_rpl.dio(version=241))
    hop_options = bytes([air.UDP, 0]) + bytes(6)
    extended = air.uncompressed(air.ipv6(hop_options + air.udp(b"reply"), protocol=0))
    return [
        script(send, *heard(advertisement, air.downlink(b"reply")), step(SEND, data)),
        script(*heard(*solicitations)),
        script(send, step(PAUSE, flags=20), send, *dodag, send),
        script(*heard(test_rpl.dio(rank=512), test_rpl.strangers_dio()), *[send] * 10),
        script(*(step(HEAR_PAYLOAD, fragment) for fragment in air.fragments(data))),
        step(HEAR_PAYLOAD, air.uncompressed(air.ipv6(b"")[:26])),  # ends inside its header
        script(step(HEAR_PAYLOAD, extended), step(HEAR_DATAGRAM, data, flags=0x39)),
    ]


def coap():
    return [
        request(b"\xf5" + message_1(0), EDHOC_PATH, content_format=65, accept=64),
        request(b"sealed", oscore=b"\x09\x01\x27", edhoc=True),
        request(b"sealed", code=aiocoap.CHANGED, oscore=b"\x19\x01\x02idk", echo=bytes(40)),
        request(path=("a", "b", "c", "d"), options=[(2048, bytes(270))], proxy_scheme="coap"),
        request() + b"\xe1\xfe\xfer",  # option 65547, which is not Uri-Path
        request(bytes(1280), confirmable=False),
        request(bytes(16), block1=(300, True, 0), block2=(0, False, 6), size1=2**31, size2=0),
        request(uri_query=list("abcde"), etags=[b"1", b"2"], request_tag=[b"", bytes(8)]),
    ]


def cbor():
    return [
        message_1(0),
        message_1(3, [-21, 6, 2]) + EAD,
        *(c_r + proved(NODE, size, EAD) for c_r in (b"", b"\x27") for size in PROOF_BYTES.values()),
        cbor2.dumps(bytes(300)),
        NODE.credential,
        cbor2.dumps({1: [cbor2.CBORTag(1, 70_000), {"a": None}], **NODE.claims}),
    ]


def _identities():
    return [NODE.identity(GATEWAY, each, pinned) for pinned in (True, False) for each in METHODS]


def conversation_constants():
    pairs = [(each.encode(), each.first_record(bytes(range(32)))) for each in _identities()]
    return {
        "identities": b"".join(sequence(*pair) for pair in pairs),
        "gateway_key": GATEWAY.scalar,
        "gateway_credential": GATEWAY.credential,
    }


def _downlink(**fields):
    return step(PROTECTED, plaintext(aiocoap.CHANGED, Downlink(**fields).SerializeToString()))


def initiator():
    joins = [
        script(
            step(0, flags=setup),
            step(MESSAGE_2, b"\x27" + proved(GATEWAY, PROOF_BYTES[METHODS[setup % 8 % 3]], EAD)),
            step(MESSAGE_4, EAD),
            _downlink(),
        )
        for setup in (0, 1, 2, 3, 4, 5, 9, 10, 28)
    ]
    refusals = (
        plaintext(aiocoap.BAD_REQUEST, sequence(2, -21)),
        plaintext(aiocoap.UNAUTHORIZED, echo=b"prove it"),
        plaintext(aiocoap.CHANGED, cbor2.dumps(GATEWAY.x + bytes(11))),
    )
    answers = [step(RESPONSE, refusal, aiocoap.ACK) for refusal in refusals]
    return joins + [script(step(0, flags=1), answer, step(WAIT, flags=30)) for answer in answers]


def oscore():
    challenge = plaintext(aiocoap.UNAUTHORIZED, echo=b"prove it")
    changed = plaintext(aiocoap.CHANGED)
    return [
        # Mutation seldom grows nested lengths together, so these straddle the limits.
        *(_downlink(command=Command(id=1, payload=bytes(size))) for size in (64, 65)),
        *(_downlink(next_gateway_credential=NODE.credential.ljust(size)) for size in (128, 129)),
        step(RESPONSE, plaintext(aiocoap.UNAUTHORIZED, echo=bytes(40)), aiocoap.ACK),
        script(_downlink(command=Command(id=7, payload=b"open")), _downlink(rekey=True)),
        script(_downlink(next_gateway_credential=Party(b"next").credential), _downlink()),
        script(step(PROTECTED, challenge), step(PROTECTED, changed, flags=2)),
        script(step(RESPONSE, challenge, aiocoap.ACK), step(PROTECTED, changed, TAMPER)),
        script(step(RESPONSE, b"\0", aiocoap.ACK), step(RESPONSE, b"\x81", aiocoap.CON)),
        script(step(QUEUE, b"data", 1), _downlink(), step(PROTECTED, b"\x80")),
        script(step(DATAGRAM, request(code=aiocoap.CHANGED)), *[step(WAIT, flags=50)] * 18),
    ]


def upload():
    def answer(code, **options):
        return step(ANSWER, plaintext(code, **options))

    short, longest = step(3, b"a", flags=100), step(5, b"n" * 31, flags=101)
    pause, go_on = step(LET_TIME_PASS, flags=99), step(GO_ON, flags=15)
    described = {"etag": b"tag", "block2": (9, True, 3), "size2": 70_000, "payload": b"block"}
    return [
        script(short, step(SEND_DATA, b"data"), go_on),
        script(longest, answer(aiocoap.UNAUTHORIZED, echo=bytes(40)), go_on),
        script(short, answer(aiocoap.CONTINUE, block1=(0, True, 1)), pause, go_on),
        script(
            short, step(GO_ON, flags=2), answer(aiocoap.REQUEST_ENTITY_INCOMPLETE), pause, go_on
        ),
        script(short, answer(aiocoap.REQUEST_ENTITY_TOO_LARGE, block1=(0, 1, 0)), pause, go_on),
        script(short, answer(aiocoap.TOO_MANY_REQUESTS, max_age=60), pause, go_on),
        script(short, answer(aiocoap.UNAUTHORIZED), pause, answer(aiocoap.NOT_FOUND)),
        script(short, answer(aiocoap.CONTENT, **described)),
    ]


def gateway_constants():
    described = (
        sequence(b"" if suite.is_25519 else suite.parameters, suite.tag_bytes)
        for suite in SERVED_SUITES.values()
    )
    return {"suite_parameters": b"".join(described)}


def gateway():
    def handshake(index, suite, method, id_cred=None):
        g_x = b"\x09" + bytes(31)
        if not suite.is_25519:
            curve = read_curve(suite.name.partition("-")[0])
            g_x = curve.generator[0].to_bytes(suite.element_bytes)
        proof = bytes(suite.tag_bytes if method >= 2 else 2 * suite.element_bytes)
        named = cbor2.dumps(id_cred) if id_cred else compact(NODE.kid)
        return script(
            step(MESSAGE_1, message_1(method, suite.number, g_x), index),
            step(FORGED_3, cbor2.dumps(bytes(20))),
            step(MESSAGE_3, named + cbor2.dumps(proof) + EAD),
        )

    suites = list(enumerate(SERVED_SUITES.values()))
    forms = [
        {14: {2: "node", "note": [1], 8: {1: {1: 2, 2: b"kid"}}}},
        {33: b"certificate"},
        {33: [b"leaf", b"issuer"]},
        {35: "uri", 34: [-15, bytes(8)]},
        {4: b"kid", "context": 1},
        {32: b"bag"},
        {33: [bytes(4000), bytes(10)]},
    ]
    post = step(REQUEST, plaintext(aiocoap.POST, uplink(0), path=("r",)), flags=1)
    stored = b"\1" + bytes(77) + b"\1I".ljust(8, b"\0") + b"\1R".ljust(8, b"\0")
    return [
        *(handshake(*each, method) for each in suites for method in range(4)),
        *(handshake(*suites[0], method, form) for form in forms for method in (0, 3)),
        step(MESSAGE_1, message_1(0) + sequence(-1)),
        *(step(DATAGRAM, each) for each in coap()),
        step(MESSAGE_1, message_1(1, [-21, 2])),
        post,
        script(step(STORED, stored), post),
    ]


def identity():
    def flash(each, stored_credential, fault):
        first = bytearray(each.first_record(bytes(range(32))))
        second = first.copy()
        second[1], second[7] = len(stored_credential), 2  # its length, and the generation
        second[44 : 44 + len(stored_credential)] = stored_credential
        return script(step(0, first), step(0, second), fault, step(0, each.encode()))

    return [
        flash(each, credential, step(1, flags=200))
        for each in _identities()[1:]
        for credential in (b"", Party(b"next").credential)
    ]


def log():
    plant, seek, poke, boot, append, deliver, cut, wear = range(8)
    many = step(append + 8 * 20, b"payload", 3)
    start = b"\xf1" + (7).to_bytes(4) + bytes(20) + b"epoch-01"
    whole = b"\x78\x05\x0a\x05\x0a\x01n\x10\x02"
    entries = (start, whole, b"\x02\x05\x04", b"\xf0\0\0\0\x09")
    return [
        script(many, step(boot), step(deliver), many, step(poke + 16, b"\0", 90), step(boot)),
        script(step(seek + 8), *(step(plant, entry) for entry in entries), step(boot), many),
        script(step(cut + 8, flags=60), many, step(wear + 16, flags=50), many, many, many),
    ]


def sealed():
    return [file.read_bytes() for file in sorted(SEALED.glob("*.sealed"))]


def sealed_constants():
    key = key_files.load_private(SEALED / "b191.key")
    return {
        "private_key": key.secret,
        "public_key": key.public.compressed,
        "sealed_file": (SEALED / "b191.sealed").read_bytes(),
    }
