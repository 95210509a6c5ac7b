"""The fuzz targets. The comment that heads each harness says what its input means."""

import sysconfig
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from motekey_fw import library
from motekey_fw.bridge import SOURCES as BRIDGE
from motekey_fw.firmware import LOADER, PORT, PORTS
from motekey_fw.paths import NODE_FW, ROOT
from motekey_fw.targets import TARGETS
from tests.fuzz import port_seeds, seeds, update_seeds
from tests.fuzz.programs import HARNESSES, FuzzTarget, PythonTarget
from tests.keygen.node import BOARD_FLAGS
from tests.router.desk import HOST_FLAGS
from tests.update import chip

HOST = TARGETS["host"]
NATIVE = ROOT / "gateway" / "native"
INCLUDES = [f"-I{NODE_FW / 'include'}", f"-I{NODE_FW / 'src'}"]
HYBRID = library.LAYERS[: library.LAYERS.index("hybrid") + 1]


def core(names):
    return [NODE_FW / "src" / f"{name}.c" for name in names.split()]


def wrapping(*functions):
    return [f"-Wl,--wrap={function}" for function in functions]


def lowpan():
    return FuzzTarget(
        "lowpan",
        sorted(PORT.glob("net/*.c")),
        [],
        [*INCLUDES, f"-I{PORT}"],
        seeds.lowpan,
        max_length=1500,
        brief_runs=20_000,
        link_flags=wrapping("mk_frame_parse", "mk_lowpan_receive"),
    )


def coap():
    return FuzzTarget(
        "coap",
        [*core("wire/coap"), NATIVE / "codec.c"],
        library.sources(HOST, "p256", ("base", "sym"))
        + core("wire/cbor session/oscore session/encrypt0"),
        [*library.flags(HOST, "p256", ()), f"-I{NATIVE}"],
        seeds.coap,
        max_length=1400,
        brief_runs=100_000,
        link_flags=["-lcoap-3-notls"],
    )


def cbor():
    return FuzzTarget(
        "cbor",
        core("wire/cbor wire/buffer wire/credential session/edhoc_messages"),
        [],
        INCLUDES,
        seeds.cbor,
        max_length=600,
        brief_runs=100_000,
    )


def _conversation(name, parsers, brief_runs):
    shared = [HARNESSES / f"{unit}.c" for unit in ("conversation", "curve_memo", "host")]
    return FuzzTarget(
        name,
        core(parsers),
        [*library.sources(HOST, "p256"), *shared],
        library.flags(HOST, "p256"),
        getattr(seeds, name),
        max_length=700,
        brief_runs=brief_runs,
        constants=seeds.conversation_constants,
        link_flags=wrapping("mk_pk_step"),
    )


def initiator():
    parsers = "node/handshake node/exchange session/edhoc session/edhoc_messages wire/cbor"
    return _conversation("initiator", parsers, brief_runs=1000)


def oscore():
    parsers = "session/oscore node/exchange node/delivery node/payload node/trust wire/coap"
    return _conversation("oscore", parsers, brief_runs=3000)


def upload():
    parsers = "node/upload node/errand wire/blockwise"
    target = _conversation("upload", parsers, brief_runs=3000)
    return replace(target, link_flags=[*target.link_flags, "-lcoap-3-notls"])


def gateway():
    python = [
        f"-L{sysconfig.get_config_var('LIBDIR')}",
        f"-lpython{sysconfig.get_python_version()}",
    ]
    parsers = [NATIVE / f"{name}.c" for name in ("bind_datagrams", "bind_handshake", "codec")]
    parsers += [NATIVE / f"{name}.c" for name in ("curve", "responder", "secrets", "suite")]
    parsers += [NATIVE / f"{name}.c" for name in ("plaintext_3", "schedule")]
    return FuzzTarget(
        "gateway",
        parsers + core("session/edhoc_messages"),
        [*NATIVE.glob("*.c"), *NODE_FW.glob("src/session/*.c"), *core("sym/hmac wire/cbor")],
        [f"-I{NATIVE}", *INCLUDES, f"-isystem{sysconfig.get_path('include')}"],
        seeds.gateway,
        max_length=4400,
        brief_runs=1000,
        constants=seeds.gateway_constants,
        link_flags=[*python, "-lcoap-3-notls", "-lcrypto", *wrapping("gw_responder_begin")],
    )


def identity():
    return FuzzTarget(
        "identity",
        core("node/identity node/store node/trust pk/table wire/credential"),
        [*library.sources(HOST, "p256"), HARNESSES / "host.c"],
        library.flags(HOST, "p256"),
        seeds.identity,
        max_length=5000,
        brief_runs=10_000,
    )


def log():
    return FuzzTarget(
        "log",
        core("node/log_entries node/log_pages wire/varint"),
        library.sources(HOST, "p256"),
        library.flags(HOST, "p256"),
        seeds.log,
        max_length=1200,
        brief_runs=5000,
    )


def sealed():
    return FuzzTarget(
        "sealed",
        core("hybrid/sealed"),
        library.sources(HOST, "b191", HYBRID, papers=["dams"]),
        library.flags(HOST, "b191", HYBRID, papers=["dams"]),
        seeds.sealed,
        max_length=600,
        brief_runs=20_000,
        constants=seeds.sealed_constants,
    )


def loader():
    return FuzzTarget(
        "loader",
        [
            *(source for source in chip.LOADER_SOURCES if source.stem != "slot"),
            *core("wire/image_header"),
        ],
        [
            *library.sources(HOST, "p256", library.CURVE_LAYERS),
            *(LOADER / "slot.c", chip.C / "fake_flash.c", chip.C / "verify_memo.c"),
        ],
        [*library.flags(HOST, "p256", ()), *chip.layout_flags(chip.SMALL)],
        update_seeds.loader,
        max_length=1000,
        brief_runs=1000,
        constants=update_seeds.loader_constants,
        link_flags=chip.WRAPPED,
    )


def update():
    return FuzzTarget(
        "update",
        core("node/update wire/image_header"),
        [*library.sources(HOST, "p256"), HARNESSES / "host.c"],
        library.flags(HOST, "p256"),
        update_seeds.update,
        max_length=3000,
        brief_runs=2000,
        constants=update_seeds.update_constants,
    )


def bridge():
    return FuzzTarget(
        "bridge",
        sorted(BRIDGE.glob("*.c")),
        core("base/crc32"),
        [*HOST_FLAGS, "-Dmain=run_bridge"],
        port_seeds.bridge,
        max_length=1000,
        brief_runs=5000,
    )


def records():
    keygen = [PORT / "keygen" / f"{name}.c" for name in ("key_record", "credential", "proof")]
    files = [PORTS / "agent" / "settings.c", PORTS / "posix" / "identity_file.c"]
    return FuzzTarget(
        "records",
        [*core("node/identity"), *keygen, *files],
        [*library.sources(HOST, "p256"), HARNESSES / "host.c"],
        [*library.flags(HOST, "p256"), *BOARD_FLAGS],
        port_seeds.records,
        max_length=5000,
        brief_runs=2000,
        link_flags=wrapping("fprintf"),
    )


def modules(package, names):
    folder = Path(import_module(package).__file__).parent
    return [folder / f"{name}.py" for name in names.split()]


def lists():
    readers = "delimited fields json_events json_list manifests table text workbook xlsx_archive"
    return PythonTarget(
        "lists",
        ["device_list", "workbook", "manifest", "json_events", "console"],
        modules("motekey.importing", f"{readers} run")
        + modules("motekey", "collecting/collector collecting/listing fleet/proofs"),
        max_length=4000,
        brief_runs=300,
    )


def keys():
    return PythonTarget(
        "keys",
        ["credential", "chain", "key_file", "signature", "sealed_file"],
        modules("motekey.fleet", "key_reader credentials certificates chains")
        + modules("motekey.crypto", "key_files structures signatures sealing"),
        max_length=2500,
        brief_runs=1000,
    )


def files():
    return PythonTarget(
        "files",
        ["settings", "scenario", "vectors", "update_image", "elf", "argument"],
        modules("motekey", "settings addresses durations mqtt/broker")
        + modules("motekey_sim.scenario", "reader model rules groups inputs")
        + modules("motekey_meter", "vector_file")
        + modules("motekey_fw", "update_image elf")
        + modules("motekey_cores", "elf"),
        max_length=3000,
        brief_runs=500,
    )


def backup():
    return PythonTarget(
        "backup",
        ["backup"],
        modules("motekey.backup", "archive merge survey uploads kept_keys"),
        max_length=600,
        brief_runs=30,
    )


def requests():
    service = "uplinks blocks reassembly transfers resources uploads firmware"
    return PythonTarget(
        "requests",
        ["requests", "mqtt_command"],
        modules("motekey.service", service) + modules("motekey.mqtt", "commands"),
        max_length=2500,
        brief_runs=60,
    )


def router():
    layers = "slip messages bridge mac fragments iphc ipv6 discovery rpl border"
    return PythonTarget(
        "router",
        ["router"],
        modules("motekey.router", layers)
        + modules("motekey", "wire/coap")
        + modules("motekey_sim.air", "dissect"),
        max_length=1500,
        brief_runs=1000,
    )


FUZZ_TARGETS = {
    make.__name__: make
    for make in (
        lowpan,
        coap,
        cbor,
        initiator,
        oscore,
        upload,
        gateway,
        identity,
        log,
        sealed,
        loader,
        update,
        bridge,
        records,
        lists,
        keys,
        files,
        backup,
        requests,
        router,
    )
}
