"""Statements of the datagram path: written in SQLAlchemy, compiled once, run on the driver.

Going through SQLAlchemy each time costs more than the database does. Values reach the driver, and
come back, unconverted, so these suit only numbers, text and bytes.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

from sqlalchemy import (
    ClauseElement,
    ColumnElement,
    Connection,
    Dialect,
    Select,
    Table,
    any_,
    bindparam,
    func,
    insert,
    select,
    update,
)
from sqlalchemy.dialects import registry
from sqlalchemy.sql.compiler import SQLCompiler

from motekey.store import arrays

_POSITIONAL = {"pysqlite": ("sqlite", "qmark"), "psycopg": ("postgresql", "format")}
_HAS_ARRAYS = "psycopg"

Statement = ClauseElement | Callable[[Dialect], ClauseElement]
Rows = Sequence[Mapping[str, object]]
# For each column that the rows name, what stands for its value in a statement.
Given = Mapping[str, ColumnElement[Any]]
# The SQL, and what puts a row's values in its order.
_Plan = tuple[str, Callable[[Any], Any]]


def _compile(
    statement: Statement, driver: str, columns: list[str] | None = None, many: bool = True
) -> SQLCompiler:
    database, style = _POSITIONAL[driver]
    dialect = registry.load(f"{database}.{driver}")(paramstyle=style)
    chosen = statement if isinstance(statement, ClauseElement) else statement(dialect)
    compiled = chosen.compile(dialect=dialect, column_keys=columns, for_executemany=many)
    assert isinstance(compiled, SQLCompiler)
    return compiled


def _run(connection: Connection, sql: str, values: Sequence[object]) -> Any:
    driver: Any = connection.connection.dbapi_connection
    return driver.execute(sql, values)


def _run_for_each(connection: Connection, plan: _Plan, rows: Rows) -> None:
    sql, values_of = plan
    if len(rows) == 1:
        _run(connection, sql, values_of(rows[0]))
    else:
        connection.connection.cursor().executemany(sql, list(map(values_of, rows)))


def _plan_of(compiled: SQLCompiler) -> _Plan:
    return str(compiled), itemgetter(*compiled.positiontup or ())


class Query:
    """Takes a value for each of its bound parameters."""

    def __init__(self, statement: Statement) -> None:
        def plan(driver: str) -> tuple[str, Sequence[str]]:
            compiled = _compile(statement, driver, many=False)
            return str(compiled), compiled.positiontup or ()

        self._plan = cache(plan)

    def rows(self, connection: Connection, **values: object) -> Sequence[Any]:
        sql, names = self._plan(connection.dialect.driver)
        rows: Sequence[Any] = _run(connection, sql, [*map(values.__getitem__, names)]).fetchall()
        return rows


class Lookup:
    """Takes the values that `column` may have."""

    def __init__(self, statement: Select[*tuple[Any, ...]], column: ColumnElement[Any]) -> None:
        def sql(driver: str, size: int | None) -> str:
            """Without a size, it takes one array."""
            if size is None:
                among = column == any_(arrays.parameter("keys", column.type))
            else:
                among = column.in_([bindparam(f"key{n}", type_=column.type) for n in range(size)])
            return str(_compile(statement.where(among), driver))

        self._sql = cache(sql)
        self._spelled = arrays.speller(column.type)

    def rows(self, connection: Connection, keys: Collection[object]) -> Sequence[Any]:
        if not keys:
            return ()
        driver, values = connection.dialect.driver, list(keys)
        if driver == _HAS_ARRAYS and len(values) > 1:
            size, values = None, [self._spelled(values)]
        else:
            # Padding to a power of two leaves few enough statements to keep them all prepared.
            size = 1 << (len(values) - 1).bit_length()
            values += values[-1:] * (size - len(values))
        rows: Sequence[Any] = _run(connection, self._sql(driver, size), values).fetchall()
        return rows


class Change:
    """An insert or update sets the columns that its rows name. A row names two things or more."""

    def __init__(self, statement: Statement) -> None:
        self._plan = cache(lambda driver, names: _plan_of(_compile(statement, driver, [*names])))

    def apply(self, connection: Connection, rows: Rows) -> None:
        if rows:
            _run_for_each(connection, self._plan(connection.dialect.driver, tuple(rows[0])), rows)


class BulkChange:
    """Like `Change`, but PostgreSQL gets all the rows in one statement, as an array a column.

    The rows name columns of `table`, and no two of them may change the same row.
    """

    def __init__(self, table: Table, build: Callable[[Dialect, Given], ClauseElement]) -> None:
        def for_each(driver: str, names: tuple[str, ...]) -> _Plan:
            given = {name: bindparam(f"given_{name}", type_=table.c[name].type) for name in names}
            compiled = _compile(lambda dialect: build(dialect, given), driver, [])
            order = (name.removeprefix("given_") for name in compiled.positiontup or ())
            return str(compiled), itemgetter(*order)

        def for_all(names: tuple[str, ...]) -> tuple[str, list[arrays.Speller]]:
            columns = (arrays.parameter(f"given_{name}", table.c[name].type) for name in names)
            given = func.unnest(*columns).table_valued(*names).render_derived("given")
            compiled = _compile(
                lambda dialect: build(dialect, dict(given.c.items())), _HAS_ARRAYS, []
            )
            return str(compiled), [arrays.speller(table.c[name].type) for name in names]

        self._for_each, self._for_all = cache(for_each), cache(for_all)

    def apply(self, connection: Connection, rows: Rows) -> None:
        if not rows:
            return
        driver, names = connection.dialect.driver, tuple(rows[0])
        if driver == _HAS_ARRAYS and len(rows) > 1:
            sql, spellers = self._for_all(names)
            columns = zip(*map(itemgetter(*names), rows), strict=True)
            _run(connection, sql, [f(column) for f, column in zip(spellers, columns, strict=True)])
        else:
            _run_for_each(connection, self._for_each(driver, names), rows)


def bulk_insert(table: Table) -> BulkChange:
    def build(_: Dialect, given: Given) -> ClauseElement:
        return insert(table).from_select([*given], select(*given.values()))

    return BulkChange(table, build)


def bulk_update(table: Table) -> BulkChange:
    """Each row names the `id` that it is for."""

    def build(_: Dialect, given: Given) -> ClauseElement:
        changes = {name: value for name, value in given.items() if name != "id"}
        return update(table).where(table.c.id == given["id"]).values(changes)

    return BulkChange(table, build)
