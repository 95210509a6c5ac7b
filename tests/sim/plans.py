"""Scenario files that are written by hand, for the tests of what is wrong in them."""

from motekey_sim.scenario import reader

GOOD = """\
version: 1
duration_s: 20
nodes:
  - name: one
    board: cc2538
events:
  - {at_s: 5, node: one, do: reboot}
"""


def load(tmp_path, contents):
    path = tmp_path / "plan.yaml"
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return reader.load(path)
