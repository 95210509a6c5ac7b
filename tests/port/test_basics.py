"""Waking, stored settings and formatted printing, on the host."""

import ctypes
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from motekey_fw import tools
from motekey_fw.firmware import PORTS
from motekey_fw.paths import NODE_FW
from tests.port.test_app import run

OK, TOO_LARGE, STORAGE = b"\0", b"\3", b"\x0e"


def test_a_wake_ends_the_wait_under_way_and_leaves_the_interval_s_rhythm_alone():
    steps = ["set-interval 60", "interrupt-at 21300", *["wait-interval"] * 3]
    assert run(*steps).times("woke") == pytest.approx([21300, 60000, 120000], abs=20)


def test_wakes_between_waits_end_the_next_wait_only():
    assert run("wake", "wake", "wait 9000", "wait 500").times("woke") == pytest.approx(
        [0, 500], abs=20
    )


def test_settings_are_loaded_as_they_were_last_saved():
    saved = [bytes([n % 256]) * (n % 65) for n in range(1, 600)]
    log = run("load 64", *(step for it in saved for step in (("save", it), "load 64")))
    assert log.of("loaded") == [b"", *saved]
    assert set(log.of("status")) == {OK}


def test_settings_have_limits():
    log = run(("save", b"abcdef"), ("save", bytes(65)), "load 4", "load 0")
    assert (log.of("status"), log.of("loaded")) == ([OK, TOO_LARGE], [b"abcd", b""])


def test_unchanged_settings_are_not_written():
    log = run(("save", b"a"), "cut-after 0", ("save", b"a"), ("save", b"b"))
    assert log.of("status") == [OK, OK, STORAGE]


def test_a_power_cut_at_any_byte_leaves_the_old_settings_or_the_new():
    steps, versions = [], [b"older", b"old", b"new"]
    for cut in range(2 * 72 + 1):
        steps += ["cut-after 9999", ("save", b"older"), ("save", b"old")]
        steps += [f"cut-after {cut}", ("save", b"new"), "load 64"]
    log = run(*steps)
    for status, loaded in zip(log.of("status")[2::3], log.of("loaded"), strict=True):
        assert loaded == versions[2 if status == OK else 1]
    assert log.of("loaded")[-1] == b"new"


def test_settings_of_format_1_load():
    pages = Path(__file__).with_name("settings-format-1.bin").read_bytes()
    assert run(("pages", pages), "load 64").of("loaded") == [b"abc"]


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format")
    (folder / "out.c").write_text(
        "#include <string.h>\nchar line[999];\n"
        "void motekey_app_print(const char *text) { strcpy(line, text); }\n"
    )
    sources = [folder / "out.c", PORTS / "agent" / "format.c", PORTS / "agent" / "print.c"]
    flags = [
        "-shared",
        "-fPIC",
        "-O1",
        "-fsanitize=undefined",
        "-fsanitize-undefined-trap-on-error",
    ]
    includes = [f"-I{PORTS}", f"-I{NODE_FW / 'include'}"]
    tools.run(["gcc", *flags, *includes, *sources, "-o", folder / "format.so"], "compiling")
    library = ctypes.CDLL(str(folder / "format.so"))

    def printed(*arguments):
        library.motekey_app_printf(*arguments)
        return (ctypes.c_char * 999).in_dll(library, "line").value

    return printed


def theirs(*arguments):
    line = ctypes.create_string_buffer(128)
    ctypes.CDLL(None).snprintf(line, ctypes.c_size_t(len(line)), *arguments)
    return line.value


styles = st.from_regex(rb"[-+ 0]{0,3}([1-9][0-9]{0,2})?(\.[0-9]?)?", fullmatch=True)
INTEGERS = {b"": ctypes.c_int, b"l": ctypes.c_long, b"ll": ctypes.c_longlong, b"z": ctypes.c_size_t}


@given(styles, st.sampled_from(list(INTEGERS)), st.sampled_from(b"diuxX"), st.integers())
@example(b"", b"ll", ord("d"), -(2**63))
@example(b".0", b"", ord("d"), 0)
def test_integers_print_as_the_c_library_prints_them(ours, style, size, conversion, number):
    arguments = b"<%%%s%s%c|%%s>" % (style, size, conversion), INTEGERS[size](number), b"next"
    assert ours(*arguments) == theirs(*arguments)


@given(styles, st.floats(-1e19, 1e19) | st.floats(-100, 100, width=32))
@example(b".0", 2.5)
@example(b".2", 0.125)
@example(b".8", 2**-9)
@example(b".9", 2**-10)
@example(b".9", 2**-10 + 2**-62)
@example(b".3", 0.0005)
@example(b".4", 0.00015)
@example(b".2", 9.999)
@example(b"07.1", -0.04)
@example(b"8", float("-inf"))
@example(b"", float("nan"))
def test_fractions_print_as_the_c_library_prints_them(ours, style, number):
    arguments = b"%%%sf|%%d" % style, ctypes.c_double(number), 7
    assert ours(*arguments) == theirs(*arguments)


def test_text_prints_as_the_c_library_prints_it(ours):
    arguments = b"%c%3c 100%% %-6s|%6.2s|%.*s|%*d|", 65, 66, b"ab", b"xyz", 1, b"pq", -4, 7
    assert ours(*arguments) == theirs(*arguments) == b"A  B 100% ab    |    xy|p|7   |"


def test_what_cannot_be_printed_shows(ours):
    assert ours(b"%d %g %s %", 1, ctypes.c_double(1), b"x") == b"1 %g %s %"
    assert ours(b"%f %.10f", ctypes.c_double(1e30), ctypes.c_double(1)) == b"? ?"
