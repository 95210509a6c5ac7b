"""A file of curve vectors. Each number that is accepted has the curve's size."""

import json
from contextlib import suppress

from motekey_common.errors import MotekeyError
from motekey_meter import vector_file
from tests.fuzz.python.material import file_of

_SIZE = 4


def fuzz(data):
    with suppress(MotekeyError):
        for curve, groups in vector_file.read_document(file_of(data)).items():
            for case in vector_file.parse_cases(curve, groups, _SIZE):
                assert tuple(case.values) == vector_file.FIELDS[case.group]
                assert all(len(v) == _SIZE for name, v in case.values.items() if name != "digest")


def seeds():
    groups = [
        {group: [dict.fromkeys(names, "0x01:ab")]} for group, names in vector_file.FIELDS.items()
    ]
    groups += [{"x_not_on_curve": ["1", 2]}, {"keygen": [{}]}, {"other": []}, {}]
    return [b"", b"[]", b"{", *(json.dumps({"p256": one}).encode() for one in groups)]
