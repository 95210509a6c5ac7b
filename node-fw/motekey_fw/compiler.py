"""Compiles and links C and assembly, with the results cached by the content of their inputs."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from motekey_fw import tools
from motekey_fw.paths import cache_dir
from motekey_fw.targets import Target

WARNINGS = ("-Wall", "-Wextra", "-Wshadow", "-Werror=implicit-function-declaration")


@cache
def _version(compiler: str) -> str:
    return tools.run([compiler, "--version"], f"running {compiler}")


def _file_hash(path: str | Path) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def _digest(recipe: str, hashes: Iterable[bytes] = ()) -> str:
    return hashlib.sha256(b"".join([recipe.encode(), *hashes])).hexdigest()[:32]


def _listed_inputs(make_rule: Path) -> list[str]:
    words = re.findall(r"(?:\\[ #]|\S)+", make_rule.read_text().replace("\\\n", " "))
    return [word.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$") for word in words[1:]]


def _command(target: Target, source: Path, flags: Sequence[str]) -> list[str]:
    """An object for the 8051 is assembly, which motekey_fw.mcs51 links."""
    if target.compiler != "sdcc":
        return [target.compiler, *target.flags, *WARNINGS, *flags, "-c", str(source.resolve())]
    driver = ["gcc", "-E", "-P"] if source.suffix == ".S" else ["sdcc", *target.flags, "-S"]
    return [*driver, *flags, str(source.resolve())]


def _outputs(program: str, new_object: Path, new_rule: Path) -> list[str | Path]:
    if program == "sdcc":
        return ["-Wp-MT,unit,-MMD," + str(new_rule), "-o", new_object]
    return ["-MMD", "-MT", "unit", "-MF", new_rule, "-o", new_object]


def _run(command: Sequence[str], source: Path, output: Path, rule: Path) -> str:
    outputs = _outputs(command[0], output, rule)
    return tools.run_for_warnings([*command, *outputs], f"compiling {source.name}")


def _run_or_copy(command: Sequence[str], source: Path, output: Path, rule: Path) -> str:
    """Few sources change with a -D or -I, so those that preprocess alike share one compilation."""
    text = output.with_suffix(".i")
    said = _run([*command, "-E", "-fno-working-directory"], source, text, rule)
    options = [word for word in command if not word.startswith(("-D", "-I"))]
    digest = _digest(repr((_version(command[0]), options, said)), map(_file_hash, [source, text]))
    shared = cache_dir("objects") / f"{digest}-{source.stem}.o"
    if not shared.exists():
        if warnings := _run(command, source, output, rule):
            return warnings
        output.replace(shared)
    shutil.copyfile(shared, output)
    return ""


class _Batch:
    """Sources that are compiled with the same flags. One reading of a header finds them all."""

    def __init__(self, target: Target, flags: Sequence[str]) -> None:
        self._target, self._flags = target, flags
        self._folder = cache_dir("objects")
        self._hash = cache(_file_hash)
        # Preprocessing takes gcc a quarter of its time. For clang it is half, and does not pay.
        self._run = _run_or_copy if target.compiler.endswith("gcc") else _run

    def compile(self, source: Path) -> Path:
        command = _command(self._target, source, self._flags)
        recipe = repr((_version(command[0]), command))
        rule = self._folder / f"{_digest(recipe)}.d"

        def object_path(hash_of: Callable[[str], bytes]) -> Path:
            digest = _digest(recipe, map(hash_of, _listed_inputs(rule)))
            return self._folder / f"{digest}-{source.stem}.o"

        try:
            if (cached := object_path(self._hash)).exists():
                return cached
        except OSError:
            pass  # never compiled, or one of its headers is gone
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            new_object, new_rule = Path(scratch, "unit.o"), Path(scratch, "unit.d")
            warnings = self._run(command, source, new_object, new_rule)
            new_rule.replace(rule)
            path = object_path(_file_hash)  # a header may have been saved since the batch began
            if warnings:
                new_warnings = Path(scratch, "unit.txt")
                new_warnings.write_text(warnings, encoding="utf-8")
                new_warnings.replace(path.with_suffix(".txt"))
            return new_object.replace(path)


def compile_objects(target: Target, sources: Iterable[Path], flags: Sequence[str]) -> list[Path]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(_Batch(target, flags).compile, sources))


def warnings_of(objects: Iterable[Path]) -> str:
    """What the compiler said when it made these objects, which may have been in an earlier run."""
    notes = (unit.with_suffix(".txt") for unit in objects)
    return "".join(note.read_text(encoding="utf-8") for note in notes if note.exists())


def _runtime(target: Target) -> list[Path]:
    sources = sorted(target.runtime.glob("*.[cS]")) if target.runtime else []
    return compile_objects(target, sources, [])


def link(target: Target, objects: Sequence[Path], flags: Sequence[str], output: Path) -> Path:
    output.parent.mkdir(parents=True, exist_ok=True)
    driver = [target.linker] if target.linker else [target.compiler, *target.flags]
    command: list[str | Path] = [*driver, *objects, *_runtime(target), *target.link_flags, *flags]
    tools.run([*command, "-o", output], f"linking {output.name}")
    return output


def link_once(
    target: Target,
    objects: Sequence[Path],
    flags: Sequence[str],
    name: Path,
    other_inputs: Sequence[Path] = (),
    linker: Callable[[Target, Sequence[Path], Sequence[str], Path], Path] = link,
) -> Path:
    """Gives a file in the cache, whose path is `name` with a digest of all that went into it."""
    recipe = repr((_version(target.linker or target.compiler), target, flags))
    digest = _digest(recipe, map(_file_hash, [*objects, *_runtime(target), *other_inputs]))
    path = cache_dir(str(name.parent)) / f"{name.stem}-{digest}{name.suffix}"
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            linker(target, objects, flags, Path(scratch, name.name)).replace(path)
    return path
