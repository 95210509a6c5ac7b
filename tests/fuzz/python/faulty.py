"""Fails on purpose, so that a test can show that a finding is reported."""


def fuzz(data):
    if data == b"fault":
        raise KeyError("a planted fault")


def seeds():
    return [b"fault"]
