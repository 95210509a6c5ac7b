"""Harnesses for the parsers in Python.

Each has `seeds()` and `fuzz(data)`, and may have a cached `prepare()`, whose work is not measured.
They run in an empty folder. Any exception that leaves `fuzz` is a finding.
"""
