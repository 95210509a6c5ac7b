"""The comparisons with other libraries, in the README and on the performance page."""

import re

import pytest

from motekey_fw.curves.comb import Shape
from motekey_meter.footprint import footprint
from motekey_meter.performance_page import CPUS, FURTHER_PEERS, OPERATIONS, PAGE, README

# A quantity that a new measurement could change.
FIGURE = r"\d[\d,.]*(?:%| (?:ms|s|[kK]B|bytes|million|times)\b)|\d,\d{3}"


def rows(page, table):
    text = page.read_text(encoding="utf-8").split(f"<!-- {table} -->\n\n")[1]
    lines = text.split("\n\n")[0].splitlines()[2:]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def number(cell):
    return int(cell.replace(",", ""))


@pytest.mark.parametrize("cpu", [*CPUS, *FURTHER_PEERS], ids=lambda it: f"{it.target} {it.peer}")
def test_each_peer_has_its_total_its_sizes_and_its_version(cpu):
    table = rows(PAGE, "libraries")
    [place] = [index for index, row in enumerate(table) if row[1] == cpu.peer]
    *_, total, _, table_bytes, flash = table[place]
    assert number(total) == cpu.peer_total
    assert (number(table_bytes), number(flash)) == (cpu.peer_table_bytes, cpu.peer_flash_bytes)
    if cpu.matched_comb:
        assert [it == "-" for it in table[place - 1]] == [it == "-" for it in table[place]]
    name = re.split("[,†]", cpu.peer)[0]
    assert re.search(rf"(?m)^\| {name} [\da-f.]{{5,}} \|", PAGE.read_text(encoding="utf-8"))


def test_the_readme_sets_all_five_operations_beside_the_peers():
    ours = [row for row in rows(PAGE, "libraries") if row[1] == "motekey"]
    for cpu, measured, summary in zip(CPUS, ours, rows(README, "speed"), strict=True):
        assert all(cpu.peer_kilocycles)
        megahertz = int(summary[0].split()[-2])
        for cell, total in ((summary[3], number(measured[7])), (summary[4], cpu.peer_total)):
            assert number(cell.split()[0]) == pytest.approx(total / megahertz, abs=1)


def test_only_the_tables_that_are_rewritten_give_our_figures():
    comparisons = PAGE.read_text(encoding="utf-8").split("## Where the speed comes from")[0]
    speed = README.read_text(encoding="utf-8").split("## Speed")[1].split("\n## ")[0]
    assert re.findall(FIGURE, speed)
    assert not re.findall(FIGURE, re.sub(r"(?m)^\|.*", "", comparisons + speed))


def test_a_smaller_comb_trades_cycles_for_flash():
    usual, small = (footprint("cortex-m4", OPERATIONS, shape) for shape in (None, Shape(4, 2)))
    assert small.table_bytes == 2 * 8 * 64
    assert usual.flash_bytes - small.flash_bytes == usual.table_bytes - small.table_bytes > 0
    assert small.cycles["keygen"] > usual.cycles["keygen"]
