"""PlatformIO packs the library, installs the package and builds it, with no network."""

import json
import os
import sys
import tarfile
import tomllib

import pytest
from platformio.dependencies import get_core_dependencies

from motekey_fw import library, nanopb
from motekey_fw.paths import ROOT
from motekey_fw.targets import TARGETS
from tests.embed.projects import attempt, kernels_in, snippets, symbols, write_sensor

MANIFEST = json.loads((ROOT / "library.json").read_text())
# The least that PlatformIO takes for a platform: Debian's ARM compiler.
BUILDER = """
env = DefaultEnvironment()
cpu = [f"-mcpu={env.GetProjectOption('custom_cpu')}", "-mthumb"]
env.Replace(**{name: f"arm-none-eabi-{tool}" for name, tool in
    dict(CC="gcc", CXX="g++", AS="as", AR="ar", RANLIB="ranlib").items()})
env.Append(CCFLAGS=[*cpu, "-O1"], LINKFLAGS=[*cpu, "--specs=nosys.specs", "-Wl,--gc-sections"])
Default(env.BuildProgram())
"""


def install(folder, manifest, name, release, owner, files):
    """Lays a package out as PlatformIO's registry would have."""
    kind = manifest.removesuffix(".json").replace("package", "tool")
    spec = {"owner": owner, "id": 1, "name": name, "requirements": None, "uri": None}
    fields = {"name": name, "version": release}
    files = {manifest: json.dumps({**fields, "title": name, "description": name}), **files}
    files[".piopm"] = json.dumps({"type": kind, **fields, "spec": spec})
    for path, text in files.items():
        (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / name / path).write_text(text)


@pytest.fixture(scope="module")
def pio(tmp_path_factory):
    core = tmp_path_factory.mktemp("platformio")
    scons = {"scons.py": "import SCons.Script\nSCons.Script.main()\n"}
    wanted = get_core_dependencies()["tool-scons"].lstrip("~")
    install(core / "packages", "package.json", "tool-scons", wanted, "platformio", scons)
    builder = {"builder/main.py": BUILDER}
    install(core / "platforms", "platform.json", "debian-arm", "1.0.0", "motekey", builder)
    settings = {
        "PLATFORMIO_CORE_DIR": str(core),
        "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
        "PLATFORMIO_SETTING_CHECK_PLATFORMIO_INTERVAL": "1000000",
    }
    as_root = ["--map-root-user"] if os.geteuid() else []  # which a chroot would refuse
    offline = ["unshare", *as_root, "--net", sys.executable, "-m", "platformio"]
    return lambda folder, *arguments: attempt(folder, *offline, *arguments, **settings)


@pytest.fixture(scope="module")
def package(pio, tmp_path_factory):
    archive = tmp_path_factory.mktemp("package") / "motekey.tar.gz"
    status, output = pio(ROOT, "pkg", "pack", "--output", archive)
    assert status == 0, output
    return archive


def write_project(folder, package, cpu, *settings):
    write_sensor(folder / "src", "idle_board.c", ".cpp")
    lines = snippets("PlatformIO", "ini")[0].replace("symlink://../motekey", package.as_uri())
    replaced = [setting.split()[0] for setting in settings]
    kept = [line for line in lines.splitlines() if line.split()[0] not in replaced]
    head = ["[env:sensor]", "platform = debian-arm", f"custom_cpu = {cpu}"]
    (folder / "platformio.ini").write_text("\n".join([*head, *kept, *settings]))
    files = {name: (nanopb.runtime() / name).read_text() for name in nanopb.SHA256}
    libraries = folder / ".pio/libdeps/sensor"
    install(libraries, "library.json", "Nanopb", nanopb.VERSION, "nanopb", files)


def test_the_manifest_names_this_release_and_the_pinned_nanopb():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert MANIFEST["version"] == project["version"]
    assert [dependency["version"] for dependency in MANIFEST["dependencies"]] == [nanopb.VERSION]


def test_the_package_holds_every_build_and_nothing_of_the_gateway(package):
    with tarfile.open(package) as archive:
        packed = {ROOT / name for name in archive.getnames()}
    for cpu in ("host", "cortex-m3", "avr", "msp430"):
        for suite, ise in (("p256", None), ("b283", "alu")):
            assert set(library.sources(TARGETS[cpu], suite, ise=ise)) - packed == {
                *nanopb.sources()
            }
    assert {path.relative_to(ROOT).parts[0] for path in packed} == {
        *("LICENSE", "README.md", "library.json", "docs", "node-fw")
    }


@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m0plus"])
def test_a_project_builds_the_package_with_its_cpus_kernels(pio, package, tmp_path, cpu):
    write_project(tmp_path, package, cpu, "custom_motekey_table = 4k")
    status, output = pio(tmp_path, "run")
    assert status == 0, output[-3000:]
    program = tmp_path / ".pio/build/sensor/program"
    assert kernels_in(program) == cpu
    assert symbols(program)["base_entries"] == 4096
    compiled = {path.stem for path in tmp_path.glob(".pio/build/sensor/lib*/**/*.o")}
    assert compiled == {path.stem for path in library.sources(TARGETS[cpu], "p256")}


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("custom_motekey_suite = b167", "custom_motekey_suite = b167 is not one"),
        ("custom_motekey_no_data_cache = 1", "custom_motekey_cpu = portable does not go with"),
        ("custom_motekey_suit = b283", "custom_motekey_suit is unknown"),
    ],
)
def test_a_wrong_option_is_refused_by_name(pio, package, tmp_path, setting, message):
    write_project(tmp_path, package, "cortex-m23", setting)
    status, output = pio(tmp_path, "run")
    assert status != 0
    assert message in output
