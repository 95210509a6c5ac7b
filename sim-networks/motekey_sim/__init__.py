"""Runs whole networks of real firmware in Renode, with a real gateway."""

from motekey_common import aliases

aliases.install()
