"""The CPUs that the node library is compiled for."""

from dataclasses import dataclass, replace
from pathlib import Path

from motekey_common.errors import UsageError
from motekey_fw.paths import NODE_FW


@dataclass(frozen=True)
class Target:
    name: str
    compiler: str
    flags: tuple[str, ...]
    link_flags: tuple[str, ...]
    # Folders of node-fw/arch (the 8051's is a paper's), most specific first; it holds kernels.h.
    arch: tuple[str, ...]
    # Set where the compiler cannot drive the link. Link flags then go without "-Wl,".
    linker: str | None = None
    # The C library and compiler helpers, where the toolchain has none. Every link includes them.
    runtime: Path | None = None
    # Set where the CPU has only these curves, and of the layer `sym` only what they need.
    only_curves: tuple[str, ...] = ()

    def linker_options(self, *options: str) -> list[str]:
        """Options for the linker itself, spelled as this target's link command takes them."""
        if self.linker:
            return list(options)
        return [word for option in options for word in ("-Xlinker", option)]


_SMALL = ("-Os", "-g", "-ffunction-sections", "-fdata-sections")
_MSP430_RUNTIME = NODE_FW / "ports" / "runtime" / "msp430"


def _cortex_m(name: str, *defines: str) -> Target:
    return Target(
        name,
        "arm-none-eabi-gcc",
        ("-std=c99", f"-mcpu={name}", "-mthumb", *_SMALL, *defines),
        ("-nostartfiles", "--specs=nano.specs", "-Wl,--gc-sections"),
        (name, "cortex-m"),
    )


TARGETS = {
    target.name: target
    for target in (
        Target("host", "gcc", ("-std=c99", "-O2", "-g"), (), ("portable",)),
        # The kernels in arch/cortex-m need Thumb-2.
        replace(_cortex_m("cortex-m0plus"), arch=("cortex-m0plus",)),
        _cortex_m("cortex-m3"),
        # The nRF52840 caches instruction fetches only.
        _cortex_m("cortex-m4", "-DMOTEKEY_NO_DATA_CACHE"),
        Target(
            "avr",
            "avr-gcc",
            # GNU C, for the __flash address space.
            (
                "-std=gnu99",
                "-mmcu=atmega1284p",
                "-mrelax",
                "-Waddr-space-convert",
                *_SMALL,
                "-gdwarf-4",
            ),
            ("-Wl,--gc-sections",),
            ("avr",),
        ),
        Target(
            "msp430",
            "clang-19",
            ("-std=c99", "--target=msp430", "-ffreestanding", f"-I{_MSP430_RUNTIME}", *_SMALL),
            ("--gc-sections", "--nmagic"),
            ("msp430",),
            linker="ld.lld-19",
            runtime=_MSP430_RUNTIME,
        ),
        Target(
            "8051",
            "sdcc",
            # These optimisations hold values in direct RAM, of which there is too little.
            ("--std-c11", "-mmcs51", "--model-large", "--noinvariant", "--noinduction", "--nogcse"),
            (),
            ("8051",),
            runtime=NODE_FW / "ports" / "runtime" / "8051",
            only_curves=("oef134",),
        ),
    )
}


def target_named(name: str) -> Target:
    if name not in TARGETS:
        raise UsageError(f"unknown target {name!r}; choose one of {', '.join(TARGETS)}")
    return TARGETS[name]
