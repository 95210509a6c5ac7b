"""Measures how long a gateway keeps a request waiting during an import, a backup and a restore.

python -m tests.gateway.silences [--postgresql] [--devices N] [--sessions N]
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from motekey.fleet.suites import P256
from motekey.load.planting import plant
from tests.gateway.site import GatewayProcess, Site
from tests.support import postgres

PERIOD_S = 0.02
PLANTED_AT_ONCE = 1000
FIVE_READINGS_EACH = """
    INSERT INTO readings
        (device_id, epoch, sequence, measured_at, received_at, values_json, payload)
    SELECT id, kid, n.column1, enrolled_at, enrolled_at, '{}', kid
    FROM devices, (VALUES (1), (2), (3), (4), (5)) AS n
"""


def write_list(path, count):
    """Names and addresses are random, which is the hardest case for the indexes."""
    with path.open("w") as file:
        print("name,public_key,eui64", file=file)
        for _ in range(count):
            name, key, eui64 = os.urandom(8), P256.curve.generate()[1], b"\2" + os.urandom(7)
            print(f"meter-{name.hex()},{key.hex()},{eui64.hex(':')}", file=file)


def measure(site, gateway, client, *arguments):
    command = [sys.executable, "-m", "motekey", "--home", site.home.path, *arguments]
    began, longest = time.monotonic(), 0.0
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        request, sent = client.request(b"x", path="data"), time.monotonic()
        gateway.send(request)
        longest = max(longest, time.monotonic() - sent)
        time.sleep(PERIOD_S)
    _, process.returncode, usage = ended
    assert process.returncode == 0
    print(
        f"{' '.join(map(str, arguments[:-1]))}: {time.monotonic() - began:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MiB, "
        f"longest silence {longest:.2f} s"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--postgresql", action="store_true")
    parser.add_argument("--devices", type=int, default=100_000)
    parser.add_argument("--sessions", type=int, default=1000, help="of other devices")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        url = stack.enter_context(postgres.running()).new_database() if options.postgresql else None
        site = stack.enter_context(Site(folder / "home", url))
        for _ in range(options.sessions // PLANTED_AT_ONCE):
            plant(site.store, PLANTED_AT_ONCE)
        gateway = stack.enter_context(GatewayProcess(site.home))
        client = gateway.connect(site.initiator())
        write_list(folder / "list.csv", options.devices)
        measure(site, gateway, client, "device", "import", folder / "list.csv")
        with site.store.write() as connection:
            connection.exec_driver_sql(FIVE_READINGS_EACH)
        gateway.send(client.request(b"x", path="data"))  # pays for the checkpoint of all that
        for command in ("backup", "restore"):
            measure(site, gateway, client, command, folder / "backup.gz")


if __name__ == "__main__":
    main()
