"""A node's identity image, from its key pair and the site's network."""

from ipaddress import IPv6Address, IPv6Network

from motekey.addresses import parse_endpoint
from motekey.crypto import sealing
from motekey.crypto.keys import PublicKey
from motekey.fleet.credentials import Credential, KeyPair
from motekey.settings import Settings
from motekey_fw.boards import Board
from motekey_fw.identity import Identity, Network, Template

# The settings that go into an image.
NETWORK = {"channel", "pan", "prefix", "gateway", "interval_s"}


def file_content(image: str, seal_to: PublicKey | None) -> bytes:
    """Sealed in memory, so that the clear image never reaches a file."""
    return image.encode() if seal_to is None else sealing.seal_bytes(seal_to, image.encode())


def suffix(seal_to: PublicKey | None) -> str:
    return ".hex" if seal_to is None else f".hex{sealing.SUFFIX}"


def network_of(eui64: bytes, settings: Settings) -> Network:
    endpoint = parse_endpoint(settings.gateway)
    return Network(
        eui64=eui64,
        channel=settings.channel,
        pan=settings.pan,
        prefix=IPv6Network(settings.prefix),
        gateway=IPv6Address(endpoint.host),
        gateway_port=endpoint.port,
        interval_s=settings.interval_s,
    )


def _pinned_table(board: Board, gateway: Credential) -> bytes:
    from motekey_fw.curves import pinned_table

    return pinned_table(gateway.suite.name, board.target, gateway.public_key[1:], board.tables)


def identity_image(
    board: Board,
    pair: KeyPair,
    method: int,
    gateway: Credential,
    eui64: bytes,
    settings: Settings,
    seed: bytes | None,
) -> str:
    from motekey_fw.image import identity_hex

    identity = Identity(
        suite=gateway.suite.number,
        method=method,
        private_key=pair.private_key,
        credential=pair.credential.encoded,
        gateway_credential=gateway.encoded,
        gateway_table=_pinned_table(board, gateway),
        network=network_of(eui64, settings),
    )
    return identity_hex(board, identity, seed)


def template_image(board: Board, method: int, gateway: Credential, settings: Settings) -> str:
    from motekey_fw.image import template_hex

    template = Template(
        suite=gateway.suite.number,
        method=method,
        board=board.name,
        gateway_credential=gateway.encoded,
        gateway_table=_pinned_table(board, gateway),
        network=network_of(bytes(8), settings),
    )
    return template_hex(board, template)
