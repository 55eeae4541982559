"""Reads PentAGI's PostgreSQL. Messages are our own, since the driver's can quote the URL."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple, cast
from urllib.parse import parse_qsl, unquote, urlsplit

import psycopg
from propcache.api import cached_property
from psycopg import errors, sql
from psycopg.rows import dict_row

from summarizer import limits, units
from summarizer.chains.messages import Json
from summarizer.errors import InputError, located
from summarizer.intake.rows.other_tables import TABLES
from summarizer.intake.rows.row import COLUMNS, LATER_COLUMNS, Row, read_row
from summarizer.record.error_reading import MOST_READ

CONNECT_SECONDS = 3
QUERY_SECONDS = 30
_LOCK_SECONDS = 3
MOST_FLOWS_LISTED = 1000
_NEEDED_COLUMNS = ("id", "type", "chain", "flow_id", "task_id", "created_at")
_REPORTS = (
    "flow_id = %(flow)s AND type = 'report' AND message LIKE 'The %%'",
    {"flow_id", "type", "message"},
)
# The rows of the other tables that bear on one flow, and the columns that it takes to find them.
_OF_ONE_FLOW = {
    "flows": ("id = %(flow)s", {"id"}),
    "assistants": ("flow_id = %(flow)s", {"flow_id"}),
    "toolcalls": ("flow_id = %(flow)s AND status = 'failed'", {"flow_id", "status"}),
    "msglogs": _REPORTS,
    "assistantlogs": _REPORTS,
}
_URL_OPTIONS = ("sslmode", "sslrootcert", "sslcert", "sslkey", "host", "port", "password", "user")
_BAD_URL = (
    "That is not a connection URL. Write it like postgresql://user:password@host:5432/pentagidb, "
    "with any / ? # or % in the password percent-encoded."
)
_CONNECT_FAILURES = (
    ("no password supplied", "The database asks for a password, and the URL has none."),
    ("authentication failed", "The database refused the user name or the password."),
    ("pg_hba.conf", "The database does not let this user in from this machine (pg_hba.conf)."),
    ('role "', "The database has no such user, or that user may not log in."),
    ("permission denied for database", "This user may not connect to that database."),
    ('database "', "The server has no database of that name. PentAGI's default is pentagidb."),
    ("resolve host", "That host name is unknown. A container's name works only in its network."),
    ("timeout", f"The database did not answer within {CONNECT_SECONDS} s."),
    ("refused", "Nothing is listening at that host and port. Is the database running?"),
    ("too many", "The database has no connection to spare."),
    ("system is", "The database is starting up or shutting down."),
    ("ssl", "TLS could not be set up. Check the port, and sslmode in the URL."),
)


class DatabaseError(Exception):
    """A failure to read PentAGI's database, in plain words and never with the password."""


class UnreadableError(DatabaseError, InputError):
    """The database answered, with a row that cannot be used."""


class NotYetError(DatabaseError):
    """The flow has no chain so far."""


class Run(NamedTuple):
    """A row of PentAGI's flows, as far as following needs it."""

    id: int
    key: str  # of its number, its trace id and its start, which no other run shares
    is_running: bool
    is_working: bool  # it runs or waits for its user, or it has changed since a given moment


class ListedFlow(NamedTuple):
    run_key: str
    id: int
    title: str
    model: str
    rows: int
    updated: datetime | None


def parameters(url: str) -> dict[str, Any]:
    try:
        parts = urlsplit(url.strip())
        found = {
            "host": unquote(parts.hostname or "") or "127.0.0.1",
            "port": parts.port or 5432,
            "user": unquote(parts.username or "postgres"),
            "password": unquote(parts.password or ""),
            "dbname": unquote(parts.path[1:]) or "pentagidb",
        }
    except ValueError:
        raise DatabaseError(_BAD_URL) from None
    # An @ past the host means that the password has spilled into parts that get shown.
    spilled = "@" in parts.path + parts.fragment or ("@" in parts.query and not parts.path)
    if parts.scheme not in ("postgres", "postgresql") or not parts.netloc + parts.path or spilled:
        raise DatabaseError(_BAD_URL)
    options = dict(parse_qsl(parts.query))
    if not options.keys() <= {*_URL_OPTIONS}:
        raise DatabaseError(f"The URL may have only these options: {', '.join(_URL_OPTIONS)}.")
    return found | options


def describe(url: str, schema: str) -> str:
    label = "{user}@{host}:{port}/{dbname}".format_map(parameters(url))
    return units.one_line(label if schema == "public" else f"{label}, schema {schema}", 400)


class Snapshot:
    """One read-only transaction, so that a chain and its summarizer rows agree."""

    def __init__(self, connection: psycopg.Connection[Any], schema: str) -> None:
        self.connection, self.schema = connection, schema
        # The driver would take a % in the name for a placeholder.
        schema = schema.replace("%", "%%")
        self.tables = {name: sql.Identifier(schema, name) for name in (*TABLES, "msgchains")}

    def _query(self, text: str, **more: sql.Composable) -> sql.Composed:
        return sql.SQL(text).format(**self.tables, **more)

    @cached_property
    def _readable(self) -> dict[str, list[str]]:
        """The columns of each table that this role can read. Older releases lack some."""
        query = (
            "SELECT relname::text, array_agg(attname::text) FROM pg_attribute"
            " JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace"
            " WHERE nspname = %s AND relname = ANY(%s)"
            " AND has_column_privilege(attrelid, attnum, 'SELECT') GROUP BY relname"
        )
        return dict(self.connection.execute(query, [self.schema, list(self.tables)]).fetchall())

    def forbidden_tables(self) -> list[str]:
        """Return those of the other tables that exist, and that this role may not read."""
        query = (
            "SELECT relname::text FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace"
            " WHERE nspname = %s AND relname = ANY(%s)"
        )
        present = {name for (name,) in self.connection.execute(query, [self.schema, [*TABLES]])}
        return [table for table in TABLES if table in present - self._other_table_conditions.keys()]

    def grant_statement(self, tables: Collection[str]) -> str:
        names = sql.SQL(", ").join(sql.Identifier(self.schema, table) for table in tables)
        role = sql.Identifier(self.connection.info.user)
        return sql.SQL("GRANT SELECT ON {} TO {};").format(names, role).as_string(self.connection)

    def _columns(self) -> list[str]:
        there = self._readable.get("msgchains", [])
        return [name for name in COLUMNS + LATER_COLUMNS if name in {*there, *_NEEDED_COLUMNS}]

    def flows(self) -> list[ListedFlow]:
        query = self._query(
            "SELECT f.id, f.title, f.model, count(m.id), max(m.updated_at) FROM {flows} f"
            " LEFT JOIN {msgchains} m ON m.flow_id = f.id WHERE f.deleted_at IS NULL"
            " GROUP BY f.id, f.title, f.model ORDER BY f.id DESC LIMIT %s"
        )
        rows = self.connection.execute(query, [MOST_FLOWS_LISTED]).fetchall()
        runs = self.runs(None, [number for number, *_ in rows])
        return [ListedFlow(runs[row[0]].key, *row) for row in rows]

    def now(self) -> datetime:
        ((moment,),) = self.connection.execute("SELECT now()").fetchall()
        return cast(datetime, moment)

    def runs(self, since: datetime | None, ids: Collection[int]) -> dict[int, Run]:
        """Return the flows with these ids and, if `since` is given, all that are at work.

        The running ones come first. A flow that has changed since that moment counts as at work,
        because it may have begun and ended while Chaintune could not look.
        """
        has = self._readable.get("flows", ())
        of_its_rows = "(SELECT {} FROM {{msgchains}} WHERE flow_id = f.id)".format
        status = "status::text" if "status" in has else "''"
        trace = "trace_id::text" if "trace_id" in has else "''"
        start = "created_at" if "created_at" in has else of_its_rows("min(created_at::timestamptz)")
        change = "updated_at" if "updated_at" in has else of_its_rows("max(updated_at)")
        query = self._query(
            "SELECT * FROM (SELECT id,"
            f" concat_ws(' ', id, {trace}, extract(epoch FROM {start})::numeric(20, 6)),"
            f" {status} IN ('created', 'running') AS is_running,"
            f" {status} IN ('created', 'running', 'waiting')"
            f" OR greatest({start}, {change}) >= %(since)s::timestamptz AS is_working"
            " FROM {flows} f WHERE deleted_at IS NULL) runs"
            " WHERE id = ANY(%(ids)s) OR (is_working AND %(since)s::timestamptz IS NOT NULL)"
            " ORDER BY is_running DESC, id DESC"
        )
        rows = self.connection.execute(query, {"since": since, "ids": list(ids)})
        return {
            number: Run(number, _digest(identity), bool(is_running), bool(is_working))
            for number, identity, is_running, is_working in rows
        }

    def run(self, flow_id: int) -> Run:
        if not (run := self.runs(None, [flow_id]).get(flow_id)):
            raise DatabaseError(f"PentAGI has no flow {flow_id}, or it has been deleted.")
        return run

    def stamp(self, flow_id: int) -> str:
        """Return a digest that changes whenever a row that bears on the flow does."""
        state: list[object] = [flow_id, self.versions(flow_id)]
        for table, condition in self._other_table_conditions.items():
            if "xmin" in self._readable[table]:  # which spares reading the cells
                query = self._query(
                    f"SELECT count(*), sum(xmin::text::bigint) FROM {{{table}}} WHERE {condition}"
                )
                state.append(self.connection.execute(query, {"flow": flow_id}).fetchone())
            else:
                state.append(self._cells(table, flow_id))
        return _digest(repr(state))

    def other_rows(self, flow_id: int) -> list[tuple[str, Json]]:
        """Return what the other tables have of a flow, as far as this role may read them."""
        tables = self._other_table_conditions
        return [(table, cells) for table in tables for cells in self._cells(table, flow_id)]

    @cached_property
    def _other_table_conditions(self) -> dict[str, str]:
        """The other tables that this role can read, with the condition for one flow's rows."""
        conditions = {}
        for table, columns in TABLES.items():
            condition, needed = _OF_ONE_FLOW.get(table, ("true", set()))
            readable = {*columns} & {*self._readable.get(table, ())}
            if readable and needed <= readable:
                conditions[table] = condition
        return conditions

    def _cells(self, table: str, flow_id: int) -> list[Json]:
        names = [name for name in TABLES[table] if name in self._readable[table]]
        cells = ", ".join(f"left({name}::text, {MOST_READ}) AS {name}" for name in names)
        condition = self._other_table_conditions[table]
        query = self._query(f"SELECT {cells} FROM {{{table}}} WHERE {condition}")
        with self.connection.cursor(row_factory=dict_row) as cursor:
            return cursor.execute(query, {"flow": flow_id}).fetchall()

    def versions(self, flow_id: int) -> dict[int, str]:
        """Return the version of each of the flow's rows in msgchains.

        That is xmin, which changes at every write. updated_at can repeat, or arrive out of order.
        """
        query = self._query("SELECT id, xmin::text FROM {msgchains} WHERE flow_id = %s ORDER BY id")
        return dict(self.connection.execute(query, [flow_id]).fetchall())

    def rows(self, ids: Collection[int]) -> Iterator[Row]:
        others = sql.SQL(", ").join(sql.Identifier(n) for n in self._columns() if n != "chain")
        query = self._query(
            "SELECT chain::text, {others} FROM {msgchains} WHERE id = ANY(%s)", others=others
        )
        size = 0
        with self.connection.cursor("rows", row_factory=dict_row) as cursor:
            for cells in cursor.execute(query, [list(ids)]):
                size += len(cells["chain"] or "")
                limits.UNZIPPED.check(size)
                with located(f"row {cells['id']}"):
                    row = read_row(cells, 0)
                yield row


@contextmanager
def snapshot(url: str, schema: str) -> Iterator[Snapshot]:
    try:
        with _connect(url) as connection:
            connection.read_only = True
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            connection.execute(f"SET LOCAL statement_timeout = '{QUERY_SECONDS}s'")
            connection.execute(f"SET LOCAL lock_timeout = '{_LOCK_SECONDS}s'")
            connection.execute("SET LOCAL datestyle = ISO")
            yield Snapshot(connection, schema)
    except psycopg.Error as error:
        raise DatabaseError(_query_failure(error, schema)) from None
    except InputError as error:
        raise UnreadableError(units.sentence(error)) from None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _connect(url: str) -> psycopg.Connection[Any]:
    try:
        return psycopg.connect(
            **parameters(url),
            application_name="chaintune",
            client_encoding="utf8",
            connect_timeout=CONNECT_SECONDS,
            # These notice a server that has vanished in the middle of a query.
            keepalives_idle=5,
            keepalives_interval=2,
            keepalives_count=3,
            tcp_user_timeout=10_000,
        )
    except (psycopg.Error, UnicodeError) as error:
        said = str(error).lower()
        other = "Could not connect. Check that a PostgreSQL server is at that host and port."
        message = next((ours for sign, ours in _CONNECT_FAILURES if sign in said), other)
        raise DatabaseError(message) from None


def _query_failure(error: psycopg.Error, schema: str) -> str:
    match error:
        case errors.UndefinedTable() | errors.InvalidSchemaName():
            return (
                f"The schema “{schema}” has no flows and msgchains tables. "
                "If PentAGI has a TENANT_ID, give that as the schema."
            )
        case errors.UndefinedColumn():
            return "These tables lack columns that PentAGI's have. Is this the right database?"
        case errors.InsufficientPrivilege():
            return "This user may not read the tables. Grant it SELECT on flows and msgchains."
        case errors.QueryCanceled() | errors.LockNotAvailable():
            return "The database took too long to answer. A table may be locked."
        case psycopg.OperationalError():
            return "The connection to the database was lost."
    return f"The database refused the query (SQLSTATE {error.sqlstate})."
