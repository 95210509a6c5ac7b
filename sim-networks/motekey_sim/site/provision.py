"""Prepares a run as an operator prepares a site: builds the firmware and enrols each node."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from tempfile import mkdtemp

from motekey.fleet import credentials, enrolment, images, keys, templates
from motekey.fleet.suites import suite_named
from motekey.home import Home
from motekey_fw.boards import board_named
from motekey_fw.bridge import build_bridge
from motekey_fw.extras import Extras
from motekey_fw.firmware import build_firmware
from motekey_fw.updatable import build_updatable
from motekey_sim.programmer import Image, parse_image, read_elf, read_image
from motekey_sim.scenario.model import ROUTER_NAME, Node, Scenario
from motekey_sim.site import released, updates


def node_seed(scenario: Scenario, name: str, purpose: str) -> bytes:
    return hashlib.sha256(f"{scenario.seed} {name} {purpose}".encode()).digest()


def eui64(number: int) -> bytes:
    """The address of a run's radio, counted from 1."""
    return bytes.fromhex("020000000001") + number.to_bytes(2, "big")


def build_elves(scenario: Scenario, folder: Path) -> list[dict[Path | None, Path]]:
    """For each node, the ELF file of every application folder or ELF file that it will run."""

    @cache
    def elf(
        board: str, suite: str, ise: str | None, source: Path | None, loader: bool, extras: Extras
    ) -> Path:
        if source and source.is_file():
            return source
        out = Path(mkdtemp(dir=folder))
        build = partial(build_firmware, suite=suite, app=source, ise=ise, extras=extras)
        if not loader:
            return build(board_named(board), out=out).elf
        key = updates.key_of(scenario).public_key()
        return build_updatable(board_named(board), key, updates.FLASHED_VERSION, build, out=out).elf

    @cache
    def released_elf(release: str, board: str) -> Path:
        return released.build(release, board, Path(mkdtemp(dir=folder)))

    def elf_for(node: Node, source: Path | None) -> Path:
        if source is None and node.name == ROUTER_NAME:
            return build_bridge(node.board, out=Path(mkdtemp(dir=folder))).elf
        if source is None and node.release:
            return released_elf(node.release, node.board)
        return elf(node.board, node.suite, node.unit_mode, source, node.updatable, node.extras)

    elves = []
    for node in scenario.machines:
        upgrades = [e.elf or e.app for e in scenario.events if e.node == node.name]
        sources = (node.elf or node.app, *filter(None, upgrades))
        elves.append({source: elf_for(node, source) for source in sources})
    return elves


def images_of(
    scenario: Scenario, elves: Sequence[Mapping[Path | None, Path]]
) -> list[dict[Path | None, Image]]:
    """What is built is flashed from its HEX file, as on a real node."""

    @cache
    def image(board: str, source: Path | None, elf: Path) -> Image:
        own = source == elf
        return read_elf(elf, board_named(board)) if own else read_image(elf.with_suffix(".hex"))

    return [
        {source: image(node.board, source, elf) for source, elf in files.items()}
        for node, files in zip(scenario.machines, elves, strict=True)
    ]


def build_images(scenario: Scenario, folder: Path) -> list[dict[Path | None, Image]]:
    return images_of(scenario, build_elves(scenario, folder))


def enrol(scenario: Scenario, home: Home) -> list[Image]:
    """Each node's identity image or template. None touches the disk, and a clone has none yet."""
    identities, usual = [], home.settings()
    with home.open() as store:
        for number, node in enumerate(scenario.nodes, 1):
            board, suite = board_named(node.board), suite_named(node.suite)
            settings = usual.overridden(interval_s=node.interval_s)
            if node.key == "generated":
                template = templates.make(store, board, settings, suite, node.method, True)
                templates.record(store, template)
                identities.append(parse_image(template.text))
                continue
            if node.clone_of:
                identities.append([])
                continue
            address, seed = eui64(number), node_seed(scenario, node.name, "generator")
            new, image = enrolment.make_node(
                store, node.name, board, settings, suite, node.method, address, True, seed
            )
            with store.write() as connection:
                enrolment.insert_many(connection, [new])
            if node.key != "enrolled":
                pair = credentials.generate(suite, node.name)
                if node.key == "wrong":
                    pair = credentials.KeyPair(pair.private_key, new.credential)
                trusted = keys.current(store, suite, node.method)
                image = images.identity_image(
                    board, pair, node.method, trusted, address, settings, seed
                )
            identities.append(parse_image(image))
    return identities
