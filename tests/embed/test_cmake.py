"""A CMake project outside the tree, as docs/library.md has it, in C and in C++."""

import json
import re
import shutil
import time

import pytest

from motekey_fw import nanopb
from motekey_fw.paths import ROOT
from tests.embed.projects import attempt, kernels_in, run, snippets, symbols, write_sensor
from tests.rtos.native import LISTENING, PATIENCE_S, Process, Site

LINUX_PROJECT = snippets("On Linux", "cmake")[0]
SENSOR_PROJECT, TOOLCHAIN = snippets("On a microcontroller", "cmake")
STRICT = "add_compile_options(-Wall -Wextra -Wpedantic -Werror)\nadd_subdirectory"
# The same sources again, so that one build of the library serves both languages.
ALSO_IN_CXX = """
enable_language(CXX)
add_executable(in_cxx main.cpp board.cpp)
target_link_libraries(in_cxx PRIVATE motekey::node)
"""


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my project"
    write_sensor(folder, "idle_board.c")
    (folder / "motekey").symlink_to(ROOT)
    (folder / "CMakeLists.txt").write_text(SENSOR_PROJECT)
    return folder


def configure_command(project, cpu_flags=None, *options):
    if cpu_flags is not None:
        (project / "arm.cmake").write_text(TOOLCHAIN.replace("-mcpu=cortex-m4", cpu_flags))
        options = ("-DCMAKE_TOOLCHAIN_FILE=arm.cmake", *options)
    return ["cmake", "-GNinja", "-Bbuild", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options]


def build(project, *arguments):
    output = run(project, *configure_command(project, *arguments))
    assert "Warning" not in output
    run(project, "cmake", "--build", "build")
    return project / "build"


def command_for(project, name):
    entries = json.loads((project / "build/compile_commands.json").read_text())
    return next(entry["command"] for entry in entries if entry["file"].endswith(name))


def test_programs_in_c_and_cxx_deliver_a_reading_through_the_posix_port(project, tmp_path):
    for suffix in (".c", ".cpp"):
        (project / f"main{suffix}").write_text(snippets("On Linux", "c")[0])
    in_cxx = ALSO_IN_CXX.replace(" board.cpp", "").replace("::node", "::posix")
    (project / "CMakeLists.txt").write_text(
        LINUX_PROJECT.replace("add_subdirectory", STRICT) + in_cxx
    )
    built, site = build(project), Site(tmp_path)
    with site.gateway() as gateway:
        port = gateway.wait_for(LISTENING)[1]
        for name in ("greenhouse", "in_cxx"):
            identity = str(site.enrol(name, port))
            run(project, "timeout", str(PATIENCE_S), built / name, MOTEKEY_IDENTITY=identity)
            assert site.readings(name) == [{"humidity": 41.5}]


def test_a_board_of_ones_own_delivers_from_a_project_without_c(project, tmp_path):
    write_sensor(project, "linux_board.c", ".cpp")
    only_cxx = SENSOR_PROJECT.replace("sensor C", "sensor CXX").replace(".c", ".cpp")
    (project / "CMakeLists.txt").write_text(only_cxx)
    (project / "curve.h").write_text("#error the application's own header")
    options = ["-DMOTEKEY_SUITE=b283", "-DMOTEKEY_TABLE=2k", "-DMOTEKEY_QUEUE_BYTES=102"]
    (project / "first.cmake").write_text("include_directories(${CMAKE_SOURCE_DIR})")
    built = build(project, None, *options, "-DCMAKE_PROJECT_sensor_INCLUDE=first.cmake")
    assert symbols(built / "sensor")["base_entries"] == 2 * 16 * 72
    assert symbols(built / "sensor").keys() & {"pb_encode", "mk_pb_encode"} == {"mk_pb_encode"}

    site = Site(tmp_path)
    with site.gateway() as gateway:
        address = f"[::1]:{gateway.wait_for(LISTENING)[1]}"
        add = ("device", "add", "porch", "--board", "nrf52840", "--gateway", address)
        site.motekey(*add, "--suite", "b283", "--out", project / "porch.hex")
        run(project, "sh", "-c", snippets("Its identity", "sh")[0].splitlines()[1])
        run(project, "objcopy", "-Iihex", "-Obinary", "porch.hex", "flash.bin")
        with Process([built / "sensor"], project / "sensor.log"):
            deadline = time.monotonic() + PATIENCE_S
            while not site.readings("porch") and time.monotonic() < deadline:
                time.sleep(0.2)
    assert site.readings("porch")[0] == {"humidity": 41.5}


@pytest.mark.parametrize(
    ("flags", "kernels"),
    [
        ("-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16", "cortex-m4"),
        ("-mcpu=cortex-m0plus", "cortex-m0plus"),
        ("-mcpu=cortex-m23", "portable"),
    ],
)
def test_cortex_m_links_in_c_and_cxx_with_its_own_kernels(project, flags, kernels):
    write_sensor(project, "idle_board.c", ".cpp")
    strict = SENSOR_PROJECT.replace("add_subdirectory", STRICT)
    (project / "CMakeLists.txt").write_text(strict + ALSO_IN_CXX)
    built = build(project, flags, "-DCMAKE_BUILD_TYPE=Release")
    for program in (built / "sensor", built / "in_cxx"):
        assert kernels_in(program) == kernels
        assert {"mk_affine_scan", "mk_affine_scan_c"} & symbols(program).keys()
        assert "__aeabi_lmul" not in symbols(program)
    assert re.findall(r" (-O\w)", command_for(project, "/ecdsa.c"))[-1] == "-Os"
    own = command_for(project, "/main.c")
    assert re.findall(r" (-O\w|-std\S+|-f\S+)", own) == ["-O3"]
    assert [path.endswith("/include") for path in re.findall(r'-I"(.*?)"', own)] == [True]


@pytest.mark.parametrize(
    ("flags", "inherited", "cpu"),
    [
        ("-mcpu=cortex-m0", "", "cortex-m0plus"),
        ("-mcpu=cortex-m3", "", "cortex-m3"),
        ("-mcpu=cortex-m33", "", "portable"),
        ("-mcpu=cortex-m7", "", "portable"),
        ("", "$<$<COMPILE_LANGUAGE:C>:-mcpu=cortex-m4>", "cortex-m4"),
    ],
)
def test_the_kernels_follow_the_flags(project, flags, inherited, cpu):
    inheriting = f"add_compile_options({inherited})\nadd_subdirectory"
    (project / "CMakeLists.txt").write_text(SENSOR_PROJECT.replace("add_subdirectory", inheriting))
    assert f"suite p256, CPU {cpu} " in run(project, *configure_command(project, flags))


@pytest.mark.parametrize(
    ("flags", "option", "message"),
    [
        ("", "-DMOTEKEY_CPU=auto", "MOTEKEY_CPU=auto found no -mcpu"),
        ("-mcpu=cortex-m4", "-DMOTEKEY_NO_DATA_CACHE=OF", "MOTEKEY_NO_DATA_CACHE=OF is not"),
        ("-mcpu=cortex-m4", "-DMOTEKEY_NANOPB=/", "MOTEKEY_NANOPB=/ lacks pb.h"),
    ],
)
def test_what_cannot_be_built_is_refused(project, flags, option, message):
    status, output = attempt(project, *configure_command(project, flags, option))
    assert status != 0
    assert message in output


def test_kernels_of_another_cpu_are_refused(project):
    run(project, *configure_command(project, "-mcpu=cortex-m3", "-DMOTEKEY_CPU=cortex-m4"))
    status, output = attempt(project, "cmake", "--build", "build")
    assert status != 0
    assert "MOTEKEY_CPU=cortex-m4 needs the compiler flags" in output


def test_cmake_fetches_nanopb_by_itself_and_checks_it(project, tmp_path):
    mirror = shutil.copytree(nanopb.runtime(), tmp_path / "mirror")
    command = configure_command(project, None, f"-DMOTEKEY_NANOPB_URL={mirror.as_uri()}")
    genuine = (mirror / "pb_encode.c").read_bytes()
    (mirror / "pb_encode.c").write_bytes(genuine + b"\n")
    status, output = attempt(project, *command, MOTEKEY_NANOPB="")
    assert status != 0
    assert "pb_encode.c: it has the wrong SHA-256. Set MOTEKEY_NANOPB" in output
    (mirror / "pb_encode.c").write_bytes(genuine)
    run(project, *command, MOTEKEY_NANOPB="")
    assert "build/motekey/node-fw/nanopb/pb_encode.c" in command_for(project, "/pb_encode.c")
