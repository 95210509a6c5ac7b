"""The long campaign: each target in turn, and then a table. Run it again to go on from a stop."""

import argparse
import sys
from pathlib import Path

from motekey_fw.paths import ROOT
from tests.fuzz import campaign
from tests.fuzz.targets import FUZZ_TARGETS


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TARGET", help=", ".join(FUZZ_TARGETS))
    parser.add_argument(
        "--seconds", type=int, default=600, help="of CPU for each, with earlier runs; 0 replays"
    )
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "fuzz")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in FUZZ_TARGETS]:
        parser.error(f"unknown target {unknown[0]!r}; choose from {', '.join(FUZZ_TARGETS)}")
    rows = {
        name: campaign.conduct(FUZZ_TARGETS[name](), options.out.resolve() / name, options.seconds)
        for name in options.names or FUZZ_TARGETS
    }
    print(f"\n{campaign.table(rows)}")
    return 0 if all(rows.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
