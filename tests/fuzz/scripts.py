"""Inputs that are a series of steps, as c/fuzz.h reads them."""

_SEPARATOR = b"\n--\n"


def step(action, data=b"", flags=0):
    return bytes([action, flags]) + data


def script(*steps):
    return _SEPARATOR.join(steps)


def first_step(data):
    """Its action, flags and bytes. For an input that is one step, whatever is in it."""
    action, flags = data[:2].ljust(2, b"\0")
    return action, flags, data[2:]


def steps_of(data):
    return [first_step(part) for part in data.split(_SEPARATOR)]


def chosen(choices, number):
    return choices[number % len(choices)]
