"""Turns generated/description.mk and a project's custom_motekey_ options into a PlatformIO build.

PlatformIO runs this in its own Python, which has no motekey package.
"""

import re
from collections import defaultdict
from pathlib import Path

from SCons.Script import Exit, Import

Import("env", "pio_lib_builder")
library, NODE_FW = globals()["env"], Path(globals()["pio_lib_builder"].src_dir)

lists: dict[str, list[str]] = defaultdict(list)
text = (NODE_FW / "generated" / "description.mk").read_text(encoding="utf-8")
for list_name, words in re.findall(r"(?m)^motekey\.(\S+) \+= (.*)", text):
    lists[list_name] += words.split()


def setting_for(option: str) -> str:
    return f"custom_motekey_{option.lower()}"


def require(option: str, choices: list[str], problem: str) -> None:
    if chosen[option] not in choices:
        listed = ", ".join(choices)
        Exit(f"Error: {setting_for(option)} = {chosen[option]} {problem}. Choose from: {listed}")


chosen = {
    option: library.GetProjectOption(setting_for(option), "") or lists[f"{option}.choices"][0]
    for option in lists["options"]
}
for setting, _ in library.GetProjectOptions():
    if setting.startswith("custom_motekey_") and setting not in map(setting_for, chosen):
        Exit(f"Error: {setting} is unknown. Choose from: {', '.join(map(setting_for, chosen))}")

cpu_flags = re.findall(r"-m(?:cpu|mcu)=\S+", library.subst("$CFLAGS $CCFLAGS"))[-1:]
if chosen["CPU"] == "auto":
    named = [cpu for cpu in lists["CPU.choices"] if {*cpu_flags} & {*lists[f"CPU.{cpu}.chosen_by"]}]
    chosen["CPU"] = named[0] if named else "portable"

for option in chosen:
    require(option, lists[f"{option}.choices"], "is not one that a node can be built with")
for option, value in chosen.items():
    for other in chosen:
        if needs := lists[f"{option}.{value}.needs.{other}"]:
            require(other, needs, f"does not go with {setting_for(option)} = {value}")

parts = [f"{option}.{value}" for option, value in chosen.items()]
parts += [*(f"SUITE.{chosen['SUITE']}.{it}.{chosen[it]}" for it in ("CPU", "ISE")), "common"]


def joined(kind: str) -> list[str]:
    return [word for part in parts for word in lists[f"{part}.{kind}"]]


sources = [f"{folder}/{name}" for folder in joined("folders") for name in lists[f"files.{folder}"]]
library.Replace(SRC_FILTER=[f"+<{source}>" for source in sources])
# As flags, because PlatformIO would hand a CPPPATH on to the application.
includes = [f"-I{NODE_FW / folder}" for folder in joined("includes")]
library.Prepend(CCFLAGS=includes, ASPPFLAGS=[*includes, *cpu_flags])
library.Append(CCFLAGS=joined("flags"), CPPDEFINES=[*joined("defines"), *joined("public")])
