"""CoAP's numbers, and the gateway's fixed replies."""

from dataclasses import dataclass
from typing import NamedTuple

from motekey import _native
from motekey.addresses import Endpoint

CON, NON, ACK, RST = range(4)
GET, POST = 1, 2

CHANGED = 0x44
CONTENT = 0x45
CONTINUE = 0x5F
BAD_REQUEST = 0x80
UNAUTHORIZED = 0x81
BAD_OPTION = 0x82
NOT_FOUND = 0x84
METHOD_NOT_ALLOWED = 0x85
NOT_ACCEPTABLE = 0x86
INCOMPLETE = 0x88
CONFLICT = 0x89
TOO_LARGE = 0x8D
UNSUPPORTED_FORMAT = 0x8F
TOO_MANY_REQUESTS = 0x9D
UNAVAILABLE = 0xA3

OSCORE = 9
CONTENT_FORMAT = 12
MAX_AGE = 14
BLOCK2 = 23
BLOCK1 = 27
SIZE2 = 28
SIZE1 = 60
ECHO = 252

LINK_FORMAT = 40
EDHOC_FORMAT = 64
CID_EDHOC_FORMAT = 65

PAYLOAD_MAX = 1024

Address = tuple[str, int]


class Reply(NamedTuple):
    code: int
    options: tuple[tuple[int, bytes], ...] = ()
    payload: bytes = b""


def number_option(option: int, value: int) -> tuple[int, bytes]:
    return option, value.to_bytes((value.bit_length() + 7) // 8)


def refusal(code: int) -> Reply:
    return Reply(code, (number_option(SIZE1, PAYLOAD_MAX),) if code == TOO_LARGE else ())


@dataclass(slots=True)
class Exchange:
    """A request on its way through a batch. It gets silence unless `reply` is set."""

    request: _native.Request
    source: Address
    reply: Reply | None = None
    session_id: int = 0
    message_3: bytes | None = None
    ciphertext: bytes | None = None

    @property
    def origin(self) -> Endpoint:
        return Endpoint(self.source[0].removeprefix("::ffff:"), self.source[1])
