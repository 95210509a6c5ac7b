"""A device list in any format. The step's flags choose an encoding and a sheet."""

import json
from functools import cache
from pathlib import Path

from cryptography.hazmat.primitives.serialization import Encoding

from motekey.fleet import credentials
from motekey.fleet.suites import P256
from motekey.home import Home
from motekey.importing.fields import Defaults
from motekey.importing.run import import_list
from motekey_common.errors import MotekeyError
from motekey_fw.paths import ROOT
from tests.fuzz.python.material import KEYS, certificate, file_of, jwk_of, point_of
from tests.fuzz.scripts import chosen, first_step, step

_OPTIONS = ({}, {"encoding": "cp1250"}, {"encoding": "utf-16"}, {"sheet": "Devices"})


@cache
def prepare():
    (home := Home(Path("home"))).create()
    return home.open()


def imported(content, defaults=None, **options):
    """The outcome of a dry run, or None if the list is refused."""
    faults = []
    try:
        outcome = import_list(
            prepare(),
            file_of(content),
            defaults or Defaults(P256, 0),
            lambda *fault: faults.append(fault),
            dry_run=True,
            **options,
        )
    except MotekeyError:
        return None
    assert not faults
    assert outcome.new.total() > 0
    return outcome


def fuzz(data):
    _, flags, content = first_step(data)
    imported(content, **chosen(_OPTIONS, flags))


def seeds():
    one, two = (point_of(key).hex() for key in KEYS[:2])
    ccs = credentials.for_public_key(P256, "a", point_of(KEYS[0])).encoded.hex()
    pem = certificate(2, 0).public_bytes(Encoding.PEM).decode()
    devices = [{"name": "a", "public_key": jwk_of(KEYS[0])}, {"name": 7, "pubkey": two, "x": None}]
    texts = [
        f"name,public_key,kid,eui64,suite,method\na,{one},01:02,00124b0001020304,p256,3.0\n",
        f"sep=;\nBatch 7\nName;Public key (hex);Note\n# none\nk\xfcche;{one};x\nTotal: 1\n",
        f'serial\tcredential\tpublic_key\n="1"\t{ccs}\t{one}\nname\tcert\nb\t"{pem}"\n',
        f'eui64,"public\nkey"\n1.2E+15,{one}\n124000001020304,n/a\n00124b0001020304,{one},"x\n',
        f"name,public_key,method\n1.5e+20,{one}\n,{one}\nb,,9\n\xc3\xbc\xa4,{one}\n",
        json.dumps(devices),
        "\n".join(map(json.dumps, [*devices, {"name": "c"}])),
        json.dumps({"batch": {"eui64": 1, "a": {"ccs": ccs}}, "rest": [1, {"ccs": 1, "CCS": 2}]}),
        json.dumps([["name", "public_key"], ["a", one], 5]),
        f'```json\n[ // first\n{{"name": "a\tb\\ud800", "kid": NaN, "public_key": "{one}",}},]```',
    ]
    proven = (ROOT / "tests" / "keygen" / "stored" / "list-1.csv").read_bytes()
    files = [*(text.encode("cp1252") for text in texts), texts[0].encode("utf-16"), proven]
    return [step(0, content) for content in files] + [step(0, files[1], n) for n in (1, 2)]
