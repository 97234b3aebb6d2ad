"""The tables that every feature builds on. A feature's own tables join the same `metadata`."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)

metadata = MetaData(
    naming_convention={
        "ix": "%(table_name)s_by_%(column_0_N_name)s",
        "uq": "%(table_name)s_unique_%(column_0_N_name)s",
        "fk": "%(table_name)s_of_%(referred_table_name)s",
        "pk": "%(table_name)s_key",
    }
)


class _Utf8(TypeDecorator[str]):
    """PostgreSQL's own text refuses the NUL character, and sorts by locale."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> bytes | None:
        return None if value is None else value.encode()

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> str | None:
        return None if value is None else value.decode()


# For anything that a caller chooses. It holds the same strings, in the same order, on both databases.
AnyText = Text().with_variant(_Utf8(), "postgresql")


def user_key_column() -> Column[int]:
    """The first part of a table's key. Its rows go when the user does."""
    return Column("user_key", Integer, ForeignKey("users.key", ondelete="CASCADE"), primary_key=True)


def belongs_to_turn(number_column: str = "number") -> ForeignKeyConstraint:
    """Rows go when the turn is corrected or forgotten. An index must start with these two columns."""
    return ForeignKeyConstraint(
        ["user_key", number_column], ["turns.user_key", "turns.number"], ondelete="CASCADE"
    )


users = Table(
    "users",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("tenant", AnyText, nullable=False),
    Column("id", AnyText, nullable=False),
    Column("time_zone", Text, nullable=False),
    Column("seq", BigInteger, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("records_seq", BigInteger, nullable=False, default=0),
    UniqueConstraint("tenant", "id"),
    sqlite_autoincrement=True,
)

calls = Table(
    "calls",
    metadata,
    user_key_column(),
    Column("id", AnyText, primary_key=True),
    Column("started_at", BigInteger, nullable=False),
    Column("heard_at", BigInteger, nullable=False),  # when its latest turn arrived
    Column("ended_seq", BigInteger),  # null while the call is open; a later turn opens it again
    Index(None, "user_key", "started_at", "id"),
    Index(None, "user_key", "ended_seq"),
)

turns = Table(
    "turns",
    metadata,
    user_key_column(),
    Column("number", BigInteger, primary_key=True),
    Column("arrival", BigInteger, nullable=False),
    Column("call_id", AnyText, nullable=False),
    Column("id", AnyText, nullable=False),
    Column("said_at", BigInteger, nullable=False),
    Column("role", SmallInteger, nullable=False),
    Column("speaker", AnyText, nullable=False),
    Column("salience", Double, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("interrupted", Boolean, nullable=False),
    Column("labels", LargeBinary),  # JSON of [tags, metadata], or null for neither
    Column("text", AnyText, nullable=False),
    UniqueConstraint("user_key", "call_id", "id"),
    Index(None, "user_key", "call_id", "said_at", "arrival"),
    Index(None, "user_key", "said_at", "arrival"),
)

# Tells the projections and the working sets which turns to let go of.
removals = Table(
    "removals",
    metadata,
    user_key_column(),
    Column("seq", BigInteger, primary_key=True),
    Column("number", BigInteger, nullable=False),
)

outputs = Table(
    "outputs",
    metadata,
    user_key_column(),
    Column("number", BigInteger, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
    belongs_to_turn(),
)

progress = Table(
    "progress",
    metadata,
    user_key_column(),
    Column("stage", Text, primary_key=True),
    Column("seq", BigInteger, nullable=False),
)

# Digests only, and no tie to the user: a late retry must not bring a deleted user back.
requests = Table(
    "requests",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("seen_at", BigInteger, nullable=False, index=True),
)

# Deletions whose bytes may still be in a file.
erasures = Table(
    "erasures",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("user_key", Integer, nullable=False),
    Column("asked_at", BigInteger, nullable=False),
    sqlite_autoincrement=True,
)

state = Table(
    "state",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)
