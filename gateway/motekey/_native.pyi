"""CoAP, EDHOC and OSCORE for the gateway. The source is in gateway/native."""

from collections.abc import Iterable, Sequence
from typing import ClassVar, Final, Literal, TypeAlias, final

DATAGRAM_MAX: Final[int]
CONNECTION_ID_MAX: Final[int]

UNSUPPORTED: Final[int]
POINT: Final[int]
AUTH: Final[int]
TOO_LARGE: Final[int]

class Refused(Exception):
    """Its argument is a motekey_status. After UNSUPPORTED comes the critical EAD item's label."""

# Code, options in rising order, payload.
_Reply: TypeAlias = tuple[int, tuple[tuple[int, bytes], ...], bytes]

@final
class Request:
    __match_args__: ClassVar[tuple[str, ...]]  # the fields below
    def __new__(cls, values: Iterable[object], /) -> Request: ...
    confirmable: bool
    code: int
    message_id: int
    token: bytes
    path: tuple[bytes, ...]
    payload: bytes
    kid: bytes | None  # None without an OSCORE option
    partial_iv: bytes
    edhoc: bool
    content_format: int | None
    accept: int | None
    echo: bytes | None
    refusal: int  # the error code that its size or options call for, or 0
    refused_option: int  # the number of the option that calls for it, or 0
    query: tuple[bytes, ...]  # of this and the next two, only the first four
    etags: tuple[bytes, ...]
    request_tags: tuple[bytes, ...]
    block1: int | None  # the option's value, whose size is not the reserved one
    block2: int | None
    size1: int | None
    size2: int | None

def decode(datagrams: Sequence[bytes], /) -> list[Request | None]:
    """None for anything but a well-formed request."""

def unprotect(
    batch: Sequence[tuple[bytes, bytes, bytes]], /
) -> list[Request | Literal[False] | None]:
    """Takes (secrets, partial IV, ciphertext). False: forged. None: authentic, but no request."""

def protect(batch: Sequence[tuple[bytes, bytes, _Reply]], /) -> list[bytes]:
    """Takes (secrets, the request's partial IV, reply). Each partial IV may be used only once."""

def encode(batch: Sequence[tuple[int, int, bytes, _Reply]], /) -> list[bytes]:
    """Takes (type, message id, token, reply)."""

@final
class Curve:
    def __new__(cls, der_parameters: bytes, /) -> Curve: ...
    def generate(self) -> tuple[bytes, bytes]:
        """A private key, and its public key in uncompressed SEC 1."""

    def validate(self, point: bytes, /) -> bytes:
        """Uncompressed SEC 1 from any SEC 1 form. Refused outside the prime-order subgroup."""

@final
class Identity:
    """No curve means X25519 with Ed25519. Without `id_cred`, the kid names the credential."""

    def __new__(
        cls,
        curve: Curve | None,
        tag_bytes: int,
        method: int,
        private_key: bytes,
        kid: bytes,
        credential: bytes,
        id_cred: bytes = ...,
        /,
    ) -> Identity: ...

@final
class Handshake:
    """Waits for message 3. Its secrets are wiped when it finishes or is dropped."""

    def claim(self, message_3: bytes, /) -> tuple[int, list[bytes], int, bytes | None]:
        """ID_CRED_I: its COSE header, its values, an x5t's algorithm, and the kid inside a CCS.

        Changes nothing. Refused with AUTH if the sender of message 1 did not write it.
        """

    def finish(
        self, message_3: bytes, credential: bytes, public_key: bytes, c_i: bytes, c_r: bytes, /
    ) -> tuple[bytes, bytes]:
        """The session's secrets, and message 4."""

def parse_message_1(message_1: bytes, /) -> tuple[int, list[int], bytes, bytes | None]:
    """Method, suites (the selected one last), C_I and the key hint."""

def respond(
    identity: Identity, message_1: bytes, c_r: bytes, ephemeral: bytes = ..., /
) -> tuple[Handshake, bytes]:
    """Gives message 2. `ephemeral` is only for reproducing test vectors."""

def is_error_message(message: bytes, /) -> bool:
    """Whether it has the form of an EDHOC error: a code, and one item."""

def split_connection_id(payload: bytes, /) -> tuple[bytes, bytes] | None:
    """C_R, and the message after it."""

def split_message_3(payload: bytes, /) -> tuple[bytes, bytes] | None:
    """Message 3 and the OSCORE ciphertext of a combined request."""

def oscore_master(secrets: bytes, /) -> tuple[bytes, bytes, bytes, bytes]:
    """The node's sender id and recipient id, the master secret and the master salt."""

def session_name(secrets: bytes, /) -> bytes:
    """Eight public bytes that both ends derive. Unlike a connection id, they never return."""

def stream_key(secrets: bytes, direction: int, stream: int, key_bytes: int, /) -> bytes: ...
def file_identity(path: bytes, /) -> tuple[int, int, int]:
    """Its device, inode and size. Unlike `os.stat`, this makes the next write to it no dearer."""
