"""`motekey gateway bench`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from motekey.cli import common


def bench(
    sessions: Annotated[
        int, typer.Option(min=48, max=1_000_000, metavar="N", help="Live sessions to reach.")
    ] = 1000,
    rounds: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="Each is about 1,000 requests.")
    ] = 10,
    window: Annotated[
        int, typer.Option(min=1, max=128, metavar="N", help="Requests open at once.")
    ] = 128,
    folder: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", exists=True, file_okay=False, help="The disk for the throw-away sites."
        ),
    ] = None,
    as_json: common.JsonFlag = False,
    database: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Also measure PostgreSQL, in this database with no site."),
    ] = None,
) -> None:
    """Load throw-away gateways on loopback, with aiocoap's server beside them."""
    from rich.console import Console

    from motekey.load import benchmark

    with Console(stderr=True).status("starting") as status:
        results = benchmark.run(sessions, rounds, window, folder, status.update, database)
    if as_json:
        common.print_json_list(map(asdict, results))
        return
    rows = [["per CPU-second", *(f"{r.server}, {r.sessions:,} sessions" for r in results)]]
    rows.append(["store", *(common.cell(result.database) for result in results)])
    for load in benchmark.LOADS:
        rates = (result.per_cpu_second[load] for result in results)
        rows.append([load.replace("_", " "), *(f"{r:,.0f}" if r else "-" for r in rates)])
    rows.append(["peak memory, MB", *(f"{r.peak_memory_bytes / 1e6:.0f}" for r in results)])
    common.print_table(rows)
    if allowed := results[0].openssl_allows:
        for load, bound in allowed.items():
            share = (results[0].per_cpu_second[load] or 0) / bound
            print(f"{load.replace('_', ' ')}: {share:.0%} of the {bound:,.0f} that OpenSSL allows")
    else:
        print("To compare with `openssl speed`, install the openssl command.")
    if not benchmark.has_aiocoap():
        print("To compare with aiocoap: pip install 'aiocoap[oscore]'")
