"""Host programs under AddressSanitizer and UndefinedBehaviorSanitizer."""

from dataclasses import replace
from pathlib import Path

from motekey_fw import compiler
from motekey_fw.targets import TARGETS

SANITIZED = replace(
    TARGETS["host"],
    flags=(
        "-std=c99",
        "-O1",
        "-g1",
        "-Werror",
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
    ),
    # Older ASan runtimes crash at random under the address randomisation of newer kernels.
    link_flags=("-no-pie",),
)


def build_program(name, sources, flags, own_flags=None, link_flags=()):
    """`own_flags` has further flags for some of the sources."""
    own_flags = own_flags or {}
    objects = compiler.compile_objects(SANITIZED, [s for s in sources if s not in own_flags], flags)
    for source, more in own_flags.items():
        objects += compiler.compile_objects(SANITIZED, [source], [*flags, *more])
    return compiler.link_once(SANITIZED, objects, link_flags, Path("test-programs", name))
