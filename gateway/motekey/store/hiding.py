"""Keeps the devices of an unfinished import out of every query, so that none can forget to."""

from typing import Any

from sqlalchemy import Table
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler


def outside_reservation(device_id: str) -> str:
    """A condition in SQL. The database evaluates its bounds once for each statement."""
    first, last = (
        f"coalesce((SELECT {end} FROM reservation), 0)" for end in ("first_id", "last_id")
    )
    return f"{device_id} NOT BETWEEN {first} AND {last}"


class HidingTable(Table):
    """A SELECT passes over its rows whose column `info["device_id"]` holds a reserved id.

    The target of an UPDATE or DELETE is the whole table, so choose those rows by a SELECT.
    """

    inherit_cache = True


@compiles(HidingTable)
def _visible_rows(table: HidingTable, compiler: SQLCompiler, **how: Any) -> str:
    whole: str = compiler.visit_table(table, **how)  # type: ignore[no-untyped-call]
    if not how.get("asfrom") or how.get("iscrud"):
        return whole
    rows = f"(SELECT * FROM {table.name} WHERE {outside_reservation(table.info['device_id'])})"
    alias = how.get("enclosing_alias")
    if alias is not None and alias.element is table:
        return rows
    return f"{rows} AS {whole.rpartition(' ')[2]}"
