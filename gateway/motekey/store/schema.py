"""The tables, for SQLite and PostgreSQL alike. Times are milliseconds since 1970."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    false,
    literal_column,
    true,
)

from motekey.store.hiding import HidingTable

# The newest migration. Naming it here spares every command the import of Alembic.
REVISION = "0011"

# SQLite makes a primary key the row's address only if its type is spelled INTEGER.
_ROW_ID = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
    }
)

# One row.
site = Table(
    "site",
    metadata,
    Column("id", LargeBinary, primary_key=True),
    # Tells a wrong master key from a damaged secret.
    Column("key_check", LargeBinary, nullable=False),
    Column("renew_age_s", BigInteger, nullable=False),
    Column("renew_messages", BigInteger, nullable=False),
    Column("renew_grace_s", BigInteger, nullable=False),
)

# A later key has a higher id.
gateway_keys = Table(
    "gateway_keys",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kid", LargeBinary, nullable=False, unique=True),
    Column("suite", SmallInteger, nullable=False),
    Column("method", SmallInteger, nullable=False),
    Column("credential", LargeBinary, nullable=False),
    # Sealed, and null once retired.
    Column("private_key", LargeBinary),
    Column("created_at", BigInteger, nullable=False),
    Column("retired_at", BigInteger),
    # For clients that send no hint: a COSE header parameter, and a CBOR array of certificates.
    Column("presented_as", SmallInteger, nullable=False, server_default="4"),
    Column("certificates", LargeBinary),
)

# The device ids that an import is filling, if one is. `devices` and `device_tags` hide their rows.
reservation = Table(
    "reservation",
    metadata,
    Column("holder", LargeBinary, primary_key=True),
    Column("first_id", BigInteger, nullable=False),
    Column("last_id", BigInteger, nullable=False),
    # One of its rows has made way for another device.
    Column("spoiled", Boolean, nullable=False),
    Column("renewed_at", BigInteger, nullable=False),
)

devices = HidingTable(
    "devices",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("kid", LargeBinary, nullable=False, unique=True),
    Column("eui64", LargeBinary, unique=True),
    Column("board", Text),
    # The settings in its identity image, as JSON.
    Column("network", Text),
    Column("suite", SmallInteger, nullable=False),
    Column("method", SmallInteger, nullable=False),
    Column("credential", LargeBinary, nullable=False),
    Column("public_key", LargeBinary, nullable=False, unique=True),
    Column("enrolled_at", BigInteger, nullable=False),
    Column("keyed_at", BigInteger, nullable=False),
    Column("revoked_at", BigInteger),
    Column("handshakes", BigInteger, nullable=False),
    # The gateway key that it is known to trust, and the newest that it has been offered.
    Column("gateway_key_id", Integer, ForeignKey("gateway_keys.id"), nullable=False),
    Column("offered_key_id", Integer, ForeignKey("gateway_keys.id")),
    # Counts only while it has no session: a request writes to the session's row alone.
    Column("last_seen", BigInteger),
    # How often it reports, in seconds. Null where that is not known, and the site's is assumed.
    Column("interval_s", Integer),
    # Whether a message 3 that comes alone is answered with message 4.
    Column("message_4", Boolean, nullable=False, server_default=true()),
    # When an operator last changed its name, method, interval, message 4 or tags.
    Column("edited_at", BigInteger),
    # If it came in under a CA: that one's fingerprint, and the end of its own certificate.
    Column("authority", LargeBinary),
    Column("expires_at", BigInteger),
    # When its key was found to have two holders.
    Column("cloned_at", BigInteger),
    info={"device_id": "id"},
)

device_tags = HidingTable(
    "device_tags",
    metadata,
    Column("device_id", BigInteger, ForeignKey("devices.id"), primary_key=True),
    Column("tag", Text, primary_key=True, index=True),
    info={"device_id": "device_id"},
)

# The revoked and replaced keys of devices that were removed. They may never be enrolled again.
barred_keys = Table(
    "barred_keys",
    metadata,
    Column("public_key", LargeBinary, primary_key=True),
    Column("kid", LargeBinary, nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("barred_at", BigInteger, nullable=False),
)

# Device keys that were replaced, and may never be enrolled again.
former_keys = Table(
    "former_keys",
    metadata,
    Column("public_key", LargeBinary, primary_key=True),
    Column("kid", LargeBinary, nullable=False, index=True),
    Column("device_id", BigInteger, ForeignKey("devices.id"), nullable=False, index=True),
    Column("replaced_at", BigInteger, nullable=False),
)

# All that a request reads and writes is in one row, so any gateway can serve any session.
sessions = Table(
    "sessions",
    metadata,
    # C_R, as a big-endian number.
    Column("id", _ROW_ID, primary_key=True, autoincrement=False),
    Column("device_id", BigInteger, ForeignKey("devices.id"), nullable=False),
    # Which of the device's handshakes made it.
    Column("ordinal", BigInteger, nullable=False),
    Column("suite", SmallInteger, nullable=False),
    Column("method", SmallInteger, nullable=False),
    # The gateway key that the device trusts, as far as this session has shown.
    Column("gateway_key_id", Integer, nullable=False),
    # Sealed.
    Column("secrets", LargeBinary, nullable=False),
    Column("message_3_digest", LargeBinary, nullable=False),
    Column("message_4", LargeBinary, nullable=False),
    Column("established_at", BigInteger, nullable=False),
    # When an operator asked for its renewal.
    Column("rekey_at", BigInteger),
    Column("requests", BigInteger, nullable=False),
    # The device has shown that it knows the handshake succeeded.
    Column("confirmed", Boolean, nullable=False),
    Column("last_seen", BigInteger, nullable=False),
    Column("replay_highest", BigInteger, nullable=False),
    Column("replay_window", BigInteger, nullable=False),
    Column("responses", LargeBinary, nullable=False),
    # The epoch and the shapes that the node sends only once, as an Uplink message.
    Column("shorthand", LargeBinary),
    # An update was pushed since the node last reported its firmware in this session.
    Column("update_waits", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("device_id", "ordinal"),
)

# Manufacturers' CAs. One that is removed keeps its row, so that no restore brings it back.
authorities = Table(
    "authorities",
    metadata,
    Column("fingerprint", LargeBinary, primary_key=True),
    Column("certificate", LargeBinary, nullable=False),
    Column("auto", Boolean, nullable=False),
    # What its devices get: tags, one a line, and message 4 or not.
    Column("tags", Text, nullable=False),
    Column("message_4", Boolean, nullable=False),
    Column("trusted", Boolean, nullable=False),
    Column("changed_at", BigInteger, nullable=False),
)

# Devices that have proved a valid chain, and wait for approval.
applicants = Table(
    "applicants",
    metadata,
    Column("public_key", LargeBinary, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("credential", LargeBinary, nullable=False),
    Column("suite", SmallInteger, nullable=False),
    Column("method", SmallInteger, nullable=False),
    Column("authority", LargeBinary, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
    Column("last_seen", BigInteger, nullable=False),
    Column("source", Text, nullable=False),
    # One that an operator has turned down keeps its row, and does not wait again.
    Column("rejected_at", BigInteger),
)

# A few of each device's replaced sessions, for the clone alarm.
superseded_sessions = Table(
    "superseded_sessions",
    metadata,
    Column("device_id", BigInteger, ForeignKey("devices.id"), primary_key=True),
    Column("slot", SmallInteger, primary_key=True, autoincrement=False),
    Column("id", BigInteger, nullable=False, index=True),
    Column("ordinal", BigInteger, nullable=False),
    # Sealed.
    Column("secrets", LargeBinary, nullable=False),
    Column("replay_highest", BigInteger, nullable=False),
    Column("until", BigInteger, nullable=False),
)

# What speaks for a clone so far, with the session and the device's progress at the last sign.
clone_signs = Table(
    "clone_signs",
    metadata,
    Column(
        "device_id", BigInteger, ForeignKey("devices.id"), primary_key=True, autoincrement=False
    ),
    Column("weight", SmallInteger, nullable=False),
    Column("ordinal", BigInteger, nullable=False),
    Column("progress", BigInteger, nullable=False),
    Column("until", BigInteger, nullable=False),
)

# Which gateway may give out the connection ids of a block, named by its first.
id_leases = Table(
    "id_leases",
    metadata,
    Column("first", Integer, primary_key=True, autoincrement=False),
    Column("holder", LargeBinary, nullable=False),
    Column("until", BigInteger, nullable=False),
)

# The ids of ended sessions. One counts only until its device has made another handshake.
resting_ids = Table(
    "resting_ids",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("device_id", BigInteger, ForeignKey("devices.id"), nullable=False, index=True),
    Column("handshakes", BigInteger, nullable=False),
    Column("since", BigInteger, nullable=False),
)

readings = Table(
    "readings",
    metadata,
    # Never reused, and committed in order, so that a reader can keep its place by it.
    Column("id", _ROW_ID, primary_key=True),
    Column("device_id", BigInteger, ForeignKey("devices.id"), nullable=False),
    # The node's id for the reading; null for a post to /data.
    Column("epoch", LargeBinary),
    Column("sequence", BigInteger),
    Column("measured_at", BigInteger, nullable=False),
    Column("received_at", BigInteger, nullable=False),
    Column("values_json", Text, nullable=False),
    Column("payload", LargeBinary, nullable=False),
    # How often it came again in a new request.
    Column("resent", Integer, nullable=False, server_default="0"),
    # Then `measured_at` is only the latest time at which it can have been measured.
    Column("time_unknown", Boolean, nullable=False, server_default=false()),
    # The name of the session of its node's last exported key, or else of the one that brought it.
    Column("session", LargeBinary),
    UniqueConstraint("device_id", "epoch", "sequence"),
    sqlite_autoincrement=True,
)
Index("ix_readings_device_id_id", readings.c.device_id, readings.c.id)
# Readings are listed by id and chosen by time, and the two orders need not agree. This index says
# which blocks of consecutive ids hold a given time.
BLOCK_BITS = 16
READING_BLOCK = readings.c.id.bitwise_rshift(literal_column(str(BLOCK_BITS)))
Index("ix_readings_block_time", READING_BLOCK, readings.c.measured_at)

# For each boot of a node, the last reading that retention has deleted. It and all before it are
# repeats if they come again.
pruned_readings = Table(
    "pruned_readings",
    metadata,
    Column("device_id", BigInteger, ForeignKey("devices.id"), primary_key=True),
    Column("epoch", LargeBinary, primary_key=True),
    Column("sequence", BigInteger, nullable=False),
)

# For each boot of a node that lost readings, how many.
dropped_readings = Table(
    "dropped_readings",
    metadata,
    Column("device_id", BigInteger, ForeignKey("devices.id", ondelete="CASCADE"), primary_key=True),
    Column("epoch", LargeBinary, primary_key=True),
    Column("total", BigInteger, nullable=False),
    # How many of them an operator has seen, and no longer wants to be told of.
    Column("dismissed", BigInteger, nullable=False, server_default="0"),
)

uploads = Table(
    "uploads",
    metadata,
    # Never reused, and committed in order, as a reading's.
    Column("id", _ROW_ID, primary_key=True),
    Column("device_id", BigInteger, ForeignKey("devices.id"), nullable=False),
    # A digest of its name and the sender's id, by which a repeat is known; random without an id.
    Column("token", LargeBinary, nullable=False),
    Column("name", Text, nullable=False),
    # As a reading's.
    Column("session", LargeBinary, nullable=False),
    Column("size", Integer, nullable=False),
    Column("sha256", LargeBinary, nullable=False),
    Column("received_at", BigInteger, nullable=False),
    # Last, so that SQLite need not read it for a list.
    Column("content", LargeBinary, nullable=False),
    UniqueConstraint("device_id", "token"),
    Index("ix_uploads_device_id_id", "device_id", "id"),
    sqlite_autoincrement=True,
)

# For each device, the last upload that retention has deleted. It is a repeat if it comes again.
pruned_uploads = Table(
    "pruned_uploads",
    metadata,
    Column("device_id", BigInteger, ForeignKey("devices.id"), primary_key=True),
    Column("token", LargeBinary, nullable=False),
)

# The bytes of block-wise transfers that are under way.
transfer_blocks = Table(
    "transfer_blocks",
    metadata,
    Column("device_id", BigInteger, ForeignKey("devices.id"), primary_key=True),
    Column("token", LargeBinary, primary_key=True),
    Column("start", Integer, primary_key=True, autoincrement=False),
    # Only in an upload's first block.
    Column("session", LargeBinary),
    Column("received_at", BigInteger, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

# Which AES-CTR keys of a device outlast their session.
key_policies = Table(
    "key_policies",
    metadata,
    Column("device_id", BigInteger, ForeignKey("devices.id"), primary_key=True),
    # Null once it has been switched off.
    Column("keep_s", BigInteger),
    Column("first_stream", BigInteger, nullable=False),
    Column("last_stream", BigInteger, nullable=False),
    Column("changed_at", BigInteger, nullable=False),
)

kept_keys = Table(
    "kept_keys",
    metadata,
    Column("device_id", BigInteger, ForeignKey("devices.id"), primary_key=True),
    Column("session", LargeBinary, primary_key=True),
    # These two find the session's row while it has one.
    Column("ordinal", BigInteger, nullable=False),
    Column("established_at", BigInteger, nullable=False),
    # When a gateway noticed that the session had ended.
    Column("ended_at", BigInteger),
    Column("first_stream", BigInteger, nullable=False),
    Column("last_stream", BigInteger, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)

counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", BigInteger, nullable=False),
)

commands = Table(
    "commands",
    metadata,
    Column("device_id", BigInteger, ForeignKey("devices.id"), primary_key=True),
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("payload", LargeBinary, nullable=False),
    Column("queued_at", BigInteger, nullable=False),
    Column("sent_at", BigInteger),
    Column("confirmed_at", BigInteger),
    Column("cancelled_at", BigInteger),
)
COMMAND_WAITS = commands.c.confirmed_at.is_(None) & commands.c.cancelled_at.is_(None)
Index(
    "ix_commands_waiting",
    commands.c.device_id,
    commands.c.id,
    sqlite_where=COMMAND_WAITS,
    postgresql_where=COMMAND_WAITS,
)

# What a node that takes updates last said of its firmware, and of what its boot loader accepts.
device_firmware = Table(
    "device_firmware",
    metadata,
    Column("device_id", BigInteger, ForeignKey("devices.id"), primary_key=True),
    Column("version", Text, nullable=False),
    Column("key", LargeBinary),
    Column("board", LargeBinary),
    Column("capacity", BigInteger, nullable=False),
    Column("reported_at", BigInteger, nullable=False),
)

# The latest that was pushed to each device.
updates = Table(
    "updates",
    metadata,
    Column("device_id", BigInteger, ForeignKey("devices.id"), primary_key=True),
    # Of the whole file, and of its signed part, which is the same under any signature.
    Column("file_hash", LargeBinary, nullable=False),
    Column("digest", LargeBinary, nullable=False),
    Column("version", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("reason", Text),
    # How many bytes the node is known to have.
    Column("stored", Integer, nullable=False),
    Column("changed_at", BigInteger, nullable=False),
)

# The files, in pieces, so that serving a block reads little.
update_parts = Table(
    "update_parts",
    metadata,
    Column("file_hash", LargeBinary, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("content", LargeBinary, nullable=False),
)

audit = Table(
    "audit",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    Column("at", BigInteger, nullable=False, index=True),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text),
    Column("detail", Text, nullable=False),
)

# For the admin port. One that is revoked keeps its row, so that no restore brings it back.
tokens = Table(
    "tokens",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("expires_at", BigInteger),
    Column("revoked_at", BigInteger),
)

refusals = Table(
    "refusals",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("event", Text, nullable=False),
    Column("device", Text),
    Column("kid", LargeBinary),
    Column("reason", Text, nullable=False),
    Column("source", Text, nullable=False),
)

cursors = Table(
    "cursors",
    metadata,
    Column("name", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("upload_position", BigInteger, nullable=False, server_default="0"),
)

# Work that only one of the site's gateways does at a time.
duties = Table(
    "duties",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", LargeBinary, nullable=False),
    # Another gateway's question whether the holder is still there.
    Column("challenge", LargeBinary),
)

# What each duty has told a broker so far.
told = Table(
    "told",
    metadata,
    Column("broker", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

# Commands that came from a broker, until it has their last result.
broker_commands = Table(
    "broker_commands",
    metadata,
    Column("device_id", BigInteger, primary_key=True, autoincrement=False),
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("broker", Text, nullable=False),
    Column("result_topic", Text, nullable=False),
    Column("correlation", LargeBinary),
    # The state that the broker was last told.
    Column("state", Text, nullable=False),
    ForeignKeyConstraint(
        ["device_id", "id"], ["commands.device_id", "commands.id"], ondelete="CASCADE"
    ),
)
