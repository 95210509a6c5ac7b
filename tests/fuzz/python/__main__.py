"""A target's program. Takes its harnesses and parsers, and then one of:

FILE...                  repeats these inputs
--count-lines FOLDER...  prints how often each of the parsers' lines runs on the inputs there
-OPTION... FOLDER        fuzzes, with libFuzzer's options
"""

import contextlib
import gc
import json
import logging
import resource
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from types import FunctionType

from tests.fuzz.python import source_code
from tests.fuzz.scripts import chosen

# No input of a few kilobytes has a reason to need more.
_INPUT_CPU_S = 10
_DATA_BYTES = 768 << 20


def _start(names):
    harnesses = [import_module(f"tests.fuzz.python.{name}") for name in names]
    for harness in harnesses:
        if hasattr(harness, "prepare"):
            harness.prepare()

    def run(data):
        began = time.process_time()
        chosen(harnesses, int.from_bytes(data[:1])).fuzz(data[1:])
        assert time.process_time() - began < _INPUT_CPU_S, "the input took too long"

    return run


def _fuzz(run, parsers, options):
    import atheris

    # Atheris's import hook would take whole packages, most of which parses nothing.
    for function in gc.get_objects():
        if type(function) is FunctionType and function.__code__.co_filename in parsers:
            atheris.instrument_func(function)
    words = {word for parser in parsers for word in source_code.words(parser)}
    dictionary = Path("dictionary").resolve()
    dictionary.write_text(
        "".join(f'"\\x{word.hex(" ")}"\n' for word in sorted(words)).replace(" ", "\\x")
    )
    atheris.Setup(["fuzzer", f"-dict={dictionary}", *options], run)
    atheris.Fuzz()


def _line_counts(run, parsers, folders):
    counts = {parser: dict.fromkeys(source_code.lines(parser), 0) for parser in parsers}

    def on_line(frame, event, _):
        if event == "line" and frame.f_lineno in (lines := counts[frame.f_code.co_filename]):
            lines[frame.f_lineno] += 1
        return on_line

    sys.settrace(lambda frame, *_: on_line if frame.f_code.co_filename in counts else None)
    for file in sorted(file for folder in folders for file in Path(folder).iterdir()):
        run(file.read_bytes())
    sys.settrace(None)
    return {parser: list(lines.items()) for parser, lines in counts.items()}


def main(names, parsers, *arguments):
    arguments = [one if one.startswith("-") else str(Path(one).resolve()) for one in arguments]
    logging.disable()
    resource.setrlimit(resource.RLIMIT_DATA, (_DATA_BYTES, _DATA_BYTES))
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        run = _start(names.split(","))
        if arguments[:1] == ["--count-lines"]:
            print(json.dumps(_line_counts(run, parsers.split(":"), arguments[1:])))
        elif all(Path(one).is_file() for one in arguments):
            for file in arguments:
                run(Path(file).read_bytes())
        else:
            _fuzz(run, parsers.split(":"), arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
