"""Templates: identity images with no secret, for nodes that make their own keys."""

from dataclasses import dataclass, replace

from sqlalchemy import select

from motekey.crypto.strength import check_strength
from motekey.errors import GatewayError
from motekey.fleet import audit, images, keys, proofs
from motekey.fleet.credentials import Credential
from motekey.fleet.enrolment import NewDevice, parse_eui64
from motekey.fleet.suites import Suite, check_fits_node
from motekey.settings import Settings
from motekey.store import schema
from motekey.store.database import Store
from motekey_common.errors import UsageError
from motekey_fw.boards import Board

_ACTION = "template"


@dataclass(frozen=True)
class Template:
    text: str  # Intel HEX
    gateway: Credential
    terms: str


def _terms(board: str, settings: Settings) -> str:
    """An import finds a template by this text in the audit log, so its form must stay."""
    network = images.network_of(bytes(8), settings)
    gateway = f"[{network.gateway.packed.hex(':', 2)}]:{network.gateway_port}"
    return (
        f"for {board}: channel {network.channel}, PAN {network.pan:#06x}, prefix {network.prefix}, "
        f"gateway {gateway}, interval {network.interval_s}"
    )


def make(
    store: Store,
    board: Board,
    settings: Settings,
    suite: Suite,
    method: int,
    allow_weak: bool = False,
) -> Template:
    """It trusts the gateway's newest key, which is made now if there is none."""
    if board.key is None:
        raise UsageError(f"a {board.name} node makes no key of its own; use `motekey device add`")
    check_fits_node(suite, method)
    check_strength(suite, allow_weak)
    gateway = keys.current(store, suite, method)
    text = images.template_image(board, method, gateway, settings)
    return Template(text, gateway, _terms(board.name, settings))


def record(store: Store, template: Template) -> None:
    with store.write() as connection:
        audit.record(connection, _ACTION, template.gateway.kid.hex(), template.terms)


class Issuer:
    """Recognises the nodes that came from this site's templates."""

    def __init__(self, store: Store) -> None:
        own, entry = schema.gateway_keys.c, schema.audit.c
        with store.read() as connection:
            rows = connection.execute(select(own.credential, own.suite, own.method, own.kid))
            self._kids = {
                (proofs.hash_of_gateway(key.credential), key.suite, key.method): key.kid
                for key in rows
            }
            issued = select(entry.subject, entry.detail).where(entry.action == _ACTION)
            self._issued = set(map(tuple, connection.execute(issued)))

    def device(self, name: str, proof: proofs.Proof) -> NewDevice:
        """It has a board and settings only if this site made a template with them.

        Its gateway key may have been retired since.
        """
        kid = self._kids.get((proof.gateway_hash, proof.credential.suite.number, proof.method))
        if kid is None:
            raise GatewayError(
                "the node trusts a gateway key that this site never had; "
                "flash it with a template from this site"
            )
        new = NewDevice(
            name, proof.credential, proof.method, parse_eui64(proof.eui64.hex()), gateway_kid=kid
        )
        # Anyone can sign any settings with a key of their own, and later images would inherit them.
        if (kid.hex(), _terms(proof.board, proof.network)) not in self._issued:
            return new
        network = proof.network.model_dump_json(include=images.NETWORK)
        return replace(new, board=proof.board, network=network, interval_s=proof.network.interval_s)
