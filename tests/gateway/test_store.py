"""The schema, its migrations and the store's files."""

import stat

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from motekey.store import schema
from motekey.store.prepared import Lookup, bulk_insert
from motekey_common.errors import MotekeyError
from tests.gateway.initiator import uplink
from tests.gateway.site import on_both_databases


# Alembic compares an index of an expression on PostgreSQL only.
@pytest.mark.filterwarnings("ignore:.*expression-based index")
@on_both_databases
def test_the_migrations_end_at_the_schema(site):
    with site.store.read() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []


def test_commits_are_synchronous(site):
    with site.store.read() as connection:
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2


def test_everything_in_the_home_is_private(site):
    site.connect()
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in site.home.path.iterdir()}
    assert "motekey.db-wal" in modes
    assert set(modes.values()) == {0o600}
    assert stat.S_IMODE(site.home.path.stat().st_mode) == 0o700


@on_both_databases
def test_a_later_schema_is_left_alone(site):
    with site.store.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(MotekeyError, match="made by a later motekey"):
        site.home.open()


def test_a_damaged_or_missing_store_is_not_replaced(site):
    site.store.close()
    site.store.backend.path.write_bytes(b"damaged" * 1000)
    with pytest.raises(MotekeyError, match="not a database"):
        site.home.open()
    site.store.backend.path.unlink()
    with pytest.raises(MotekeyError, match="is missing"):
        site.home.open()
    assert not site.store.backend.path.exists()


@on_both_databases
def test_rows_that_go_in_together_come_back_unchanged(site):
    texts = ["", "NULL", 'a"b\\', "{,}", " %s ", "\\x00", "é\n'"]
    rows = [
        {"at": -(2**63) + n, "event": text, "device": None, "kid": text.encode() if n else None}
        | {"reason": text, "source": text}
        for n, text in enumerate(texts)
    ]
    columns = select(*(schema.refusals.c[name] for name in rows[0])).order_by(schema.refusals.c.id)
    with site.store.write() as connection:
        bulk_insert(schema.refusals).apply(connection, rows)
        found = Lookup(columns, schema.refusals.c.event).rows(connection, texts)
    assert found == [tuple(row.values()) for row in rows]


@on_both_databases
def test_a_reading_that_one_batch_brings_twice_is_stored_once_and_in_order(site):
    client = site.connect()
    assert all(site.send_all([client.request(uplink(number)) for number in (2, 0, 2, 1, 2)]))
    assert site.numbers() == [2, 0, 1]
