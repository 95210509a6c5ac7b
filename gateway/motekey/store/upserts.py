"""INSERT with ON CONFLICT, which SQLAlchemy spells apart for each database."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Column, Connection, Dialect, Table
from sqlalchemy.dialects import postgresql, sqlite


def upsert(dialect: Dialect, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if dialect.name == "sqlite" else postgresql.insert(table)


def insert_new(connection: Connection, table: Table, rows: Sequence[Mapping[str, object]]) -> int:
    """Passes over the rows that are there already. Gives how many it added."""
    if not rows:
        return 0
    statement = upsert(connection.dialect, table).on_conflict_do_nothing()
    return connection.execute(statement.execution_options(preserve_rowcount=True), rows).rowcount


def keep_highest(
    connection: Connection, column: Column[int], rows: Sequence[Mapping[str, object]]
) -> None:
    """Adds the rows. One whose primary key is there already can only raise `column`."""
    if not rows:
        return
    new = upsert(connection.dialect, column.table)
    given = new.excluded[column.name]
    raised = new.on_conflict_do_update(
        index_elements=column.table.primary_key, set_={column: given}, where=column < given
    )
    connection.execute(raised, rows)
