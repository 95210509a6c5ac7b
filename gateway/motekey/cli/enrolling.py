"""`motekey device add` and `replace-key`: the commands that give a device its key."""

import os
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from motekey import interrupts
from motekey.addresses import parse_endpoint
from motekey.cli import common, progress
from motekey_common.errors import UsageError

if TYPE_CHECKING:
    from motekey.crypto.keys import PublicKey
    from motekey.fleet.credentials import Credential
    from motekey.fleet.suites import Suite

SealTo = Annotated[
    Path | None,
    typer.Option(metavar="KEY", help="Seal the image to this public key, such as a factory's."),
]
CredentialFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A third-party device's CCS or COSE key.")
]
CertificateFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Its X.509 certificate, for x5t or x5chain.")
]
BareKey = Annotated[
    str | None, typer.Option(metavar="HEX|FILE", help="Its bare public key, as a point or in PEM.")
]
Kid = Annotated[str | None, typer.Option(metavar="HEX", help="Its kid, if the key holds none.")]


def _recipient(seal_to: Path | None, out: Path | None, allow_weak: bool) -> "PublicKey | None":
    if seal_to is None:
        return None
    from motekey.crypto import key_files
    from motekey.crypto.strength import check_strength

    if out is None:
        raise UsageError("--seal-to goes with --out, as only an identity image is sealed")
    if out.suffix.lower() == ".hex":
        raise UsageError(f"a sealed image is not Intel HEX; give --out {out}.sealed")
    key = key_files.load_public(seal_to)
    check_strength(key.curve, allow_weak)
    return key


@dataclass(frozen=True)
class _ThirdParty:
    """The options that give a third-party device's key."""

    credential: Path | None
    certificate: Path | None
    public_key: str | None
    kid: str | None

    def check_against(self, own: object, option: str) -> None:
        ways = own, self.credential, self.certificate, self.public_key
        if sum(way is not None for way in ways) != 1:
            raise UsageError(f"give one of {option}, --credential, --certificate or --public-key")
        if own is not None and self.kid is not None:
            raise UsageError("--kid is for a third-party device's key; leave it out")

    def read(self, name: str, method: int, suite: str | None, default: "Suite") -> "Credential":
        from motekey.fleet import key_reader
        from motekey.fleet.devices import checked_name
        from motekey.fleet.suites import check_method, served_suite

        check_method(method)
        kid = None if self.kid is None else key_reader.parse_kid(self.kid)
        chosen = None if suite is None else served_suite(suite)
        wanted = key_reader.Wanted(checked_name(name), method, chosen, kid, default)
        if self.credential is not None:
            return key_reader.credential(self.credential, wanted, str(self.credential))
        if self.certificate is not None:
            return key_reader.certificate(self.certificate, wanted, str(self.certificate))
        text = self.public_key or ""
        if os.path.exists(text):  # noqa: PTH110 (a Path fails on a name as long as a PEM key)
            return key_reader.public_key(Path(text), wanted, text)
        try:
            return key_reader.public_key(text, wanted, "--public-key")
        except key_reader.UnreadableError as error:
            raise UsageError(f"{error}; give a SEC 1 point in hex, or an existing file") from None


def _gateway_for(board: str | None, gateway: str | None) -> str | None:
    """Only a native node can reach IPv4. An identity holds such an address in its IPv6 form."""
    if board == "native" and gateway is not None:
        with suppress(ValueError):  # anything else is for the settings to judge
            host, port = parse_endpoint(gateway)
            if not (IPv4Address(host).is_multicast or IPv4Address(host).is_unspecified):
                return f"[::ffff:{host}]:{port}"
    return gateway


@interrupts.held()
def add(
    context: typer.Context,
    name: common.Name,
    board: Annotated[str | None, typer.Option(help="Make a key pair for this board.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.hex", help="Where to write its identity image.")
    ] = None,
    seal_to: SealTo = None,
    count: Annotated[
        int | None,
        typer.Option(metavar="N", help="Make NAME-0001 and on, with a manifest, in folder --out."),
    ] = None,
    first: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="With --count: the first number.")
    ] = None,
    credential: CredentialFile = None,
    public_key: BareKey = None,
    suite: Annotated[str | None, typer.Option(help="The cipher suite. Default: p256.")] = None,
    method: Annotated[
        int | None,
        typer.Option(metavar="0..3", help=f"{common.METHOD_HELP} Default for a board: 0."),
    ] = None,
    eui64: Annotated[str | None, typer.Option(help="Default for a board: a random one.")] = None,
    channel: common.Channel = None,
    pan: common.Pan = None,
    prefix: common.Prefix = None,
    gateway: common.GatewayAddress = None,
    interval: common.Interval = None,
    allow_weak: common.AllowWeak = False,
    tag: common.Tags = None,
    message_4: common.Message4 = True,
    certificate: CertificateFile = None,
    kid: Kid = None,
    tables: common.Tables = None,
) -> None:
    """Enrol a device. Network options default to the site's settings."""
    from motekey.fleet import batches, enrolment, images, tags
    from motekey.fleet.suites import P256, served_suite
    from motekey_fw.boards import board_named

    if count is None and first is not None:
        raise UsageError("--first goes with --count; leave it out")
    if count is not None and (board is None or out is None or out.suffix == ".hex"):
        raise UsageError("--count needs --board, and --out FOLDER for the identity images")
    third_party = _ThirdParty(credential, certificate, public_key, kid)
    third_party.check_against(board, "--board (with --out)")
    extras = enrolment.Extras(tags.checked(tag), message_4)
    address = None if eui64 is None else enrolment.parse_eui64(eui64)
    recipient = _recipient(seal_to, out, allow_weak)
    home = common.home_of(context)

    if board is None:
        if any(option is not None for option in (out, tables, channel, pan, prefix, gateway)):
            raise UsageError("--out, --tables and network options go with --board; leave them out")
        if method is None:
            raise UsageError("say what the device's key is for: --method 0 (signing) or 3 (DH)")
        given = third_party.read(name, method, suite, P256)
        home.settings().overridden(interval_s=interval)  # refuses one that is out of range
        with home.open() as store:
            device = enrolment.enrol_credential(
                store, name, given, method, address, allow_weak, interval, extras
            )
        print(f"Enrolled {device.name} with kid {device.kid.hex()}.")
        which = f"--suite {device.suite.name} --method {method}"
        print(f"It must trust: motekey gateway credential {which} --out FILE")
        return

    if out is None:
        raise UsageError("--board needs --out FILE.hex, for the node's identity image")
    chosen_board, chosen_suite = board_named(board, tables), served_suite(suite or "p256")
    gateway = _gateway_for(board, gateway)
    settings = home.settings().overridden(
        channel=channel, pan=pan, prefix=prefix, gateway=gateway, interval_s=interval
    )
    kind = settings, chosen_suite, method or 0, address, allow_weak
    if count is not None:
        batch = batches.Batch(
            name, 1 if first is None else first, count, chosen_board, *kind, recipient, extras
        )
        with home.open() as store, progress.shown() as show:
            nodes = batches.enrol(store, batch, out, show)
        print(f"Enrolled {nodes[0].name} to {nodes[-1].name}, listed in {out / batches.MANIFEST}.")
        print(_image_advice(out / f"*{images.suffix(recipient)}", chosen_board.name, recipient))
        return
    with home.open() as store:
        device = enrolment.enrol_node(
            store, name, chosen_board, out, *kind, seal_to=recipient, extras=extras
        )
    print(f"Enrolled {device.name} with EUI-64 {(device.eui64 or b'').hex(':')}.")
    print(_image_advice(out, device.board, recipient))


def _image_advice(out: Path, board: str | None, recipient: "PublicKey | None") -> str:
    if recipient is not None:
        return f"{out} is sealed to {recipient}; its holder runs: motekey crypto open"
    if board == "native":
        return f"{out} is its flash, private key included: guard it; name it in MOTEKEY_IDENTITY."
    return f"{out} holds its private key: flash it beside the firmware, then destroy the file."


@interrupts.held()
def replace_key(
    context: typer.Context,
    name: common.Name,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.hex", help="Make a key pair and a new image.")
    ] = None,
    seal_to: SealTo = None,
    credential: CredentialFile = None,
    public_key: BareKey = None,
    board: Annotated[str | None, typer.Option(help="If the hardware changes too.")] = None,
    suite: Annotated[str | None, typer.Option(help="The cipher suite.")] = None,
    method: Annotated[int | None, typer.Option(metavar="0..3", help=common.METHOD_HELP)] = None,
    channel: common.Channel = None,
    pan: common.Pan = None,
    prefix: common.Prefix = None,
    gateway: common.GatewayAddress = None,
    interval: common.Interval = None,
    allow_weak: common.AllowWeak = False,
    certificate: CertificateFile = None,
    kid: Kid = None,
    tables: common.Tables = None,
) -> None:
    """Give a device, even a revoked one, a new key. What is not given stays as it was."""
    from motekey.fleet import devices, enrolment
    from motekey.fleet.suites import served_suite
    from motekey_fw.boards import board_named

    third_party = _ThirdParty(credential, certificate, public_key, kid)
    third_party.check_against(out, "--out")
    network: dict[str, object] = {
        "channel": channel,
        "pan": pan,
        "prefix": prefix,
        "gateway": gateway,
        "interval_s": interval,
    }
    if out is None and any(it is not None for it in (board, tables, channel, pan, prefix, gateway)):
        raise UsageError("--board, --tables and the network options go with --out; leave them out")
    recipient = _recipient(seal_to, out, allow_weak)
    home = common.home_of(context)
    with home.open() as store:
        if out is None:
            old = devices.named(store, name)
            given = third_party.read(
                name, old.method if method is None else method, suite, old.suite
            )
            home.settings().overridden(interval_s=interval)  # refuses one that is out of range
            device = enrolment.replace_credential(store, name, given, method, allow_weak, interval)
        else:
            board = board or devices.named(store, name).board
            new_board = None if board is None else board_named(board, tables)
            network["gateway"] = _gateway_for(board, gateway)
            new_suite = None if suite is None else served_suite(suite)
            kind = new_board, new_suite, method, allow_weak, recipient
            device = enrolment.reissue_node(store, name, out, home.settings(), network, *kind)
    print(f"{device.name} now has kid {device.kid.hex()}. Its old key is refused.")
    if out is not None:
        print(_image_advice(out, device.board, recipient))
