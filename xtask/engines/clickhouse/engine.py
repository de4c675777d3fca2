"""ClickHouse as a library, made to run one statement at a time as its server would."""

import re
from contextlib import closing
from dataclasses import dataclass, field
from importlib import import_module
from tempfile import NamedTemporaryFile
from typing import Any

# The extension's stubs leave out connections, and the wrapper around them is untyped.
connect = import_module("chdb._chdb").connect

INSERT_OF_DATA = re.compile(r"\s*(INSERT\s.*)\sFORMAT\s+(\w+)\s*", re.IGNORECASE | re.DOTALL)
# The library takes `1 + 1` for a query, and the server does not.
SERVER_DEFAULTS = {"implicit_select": "0"}


class QueryError(Exception):
    """An error with ClickHouse's text, which begins with its code."""

    @classmethod
    def of(cls, code: int, name: str, message: str) -> "QueryError":
        return cls(f"Code: {code}. DB::Exception: {message}. ({name})")

    @property
    def code(self) -> int:
        found = re.search(r"Code: (\d+)", str(self))
        return int(found[1]) if found else 1001


@dataclass
class Query:
    sql: str
    # What follows the statement: the rows of an INSERT, or more of its text.
    data: bytes
    database: str
    format: str
    parameters: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)


@dataclass
class Result:
    body: bytes
    summary: dict[str, str]


class Engine:
    def __init__(self, path: str, config: str) -> None:
        self._address = f"{path}?config-file={config}"
        # The engine, and its merges, stop when the last connection closes.
        self._keeper = connect(self._address)

    def run(self, query: Query) -> Result:
        # A connection takes under a millisecond, and with a new one no setting can leak.
        try:
            with closing(connect(self._address)) as connection:
                connection.query(f"USE {quoted(query.database, '`')}")
                assign(connection, SERVER_DEFAULTS | query.settings)
                result = execute(connection, query)
                return Result(result.bytes(), summary(result))
        except RuntimeError as error:
            raise QueryError(str(error)) from None
        except UnicodeDecodeError as error:
            # The engine's message quoted bytes that are not text.
            raise QueryError(error.object.decode(errors="replace")) from None


def execute(connection: Any, query: Query) -> Any:
    if insert := INSERT_OF_DATA.fullmatch(query.sql):
        # By a file, since `send_insert` hides an error that comes with the last block.
        with NamedTemporaryFile(dir=".") as rows:
            rows.write(query.data)
            rows.flush()
            sql = f"{insert[1]} FROM INFILE {quoted(rows.name)} FORMAT {insert[2]}"
            return connection.query(sql, query.format, params=query.parameters)

    text = b"\n".join(part for part in (query.sql.encode(), query.data) if part)
    if not text.strip():
        raise QueryError.of(62, "SYNTAX_ERROR", "Empty query")
    if b";" in text and connection.classify_query(text)["statement_count"] > 1:
        raise QueryError.of(62, "SYNTAX_ERROR", "Syntax error (Multi-statements are not allowed)")
    return connection.query(text, query.format, params=query.parameters)


def assign(connection: Any, settings: dict[str, str]) -> None:
    if settings:
        pairs = (f"{quoted(name, '`')} = {quoted(value)}" for name, value in settings.items())
        connection.query(f"SET {', '.join(pairs)}")


def quoted(text: str, mark: str = "'") -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, f"\\{mark}") + mark


def summary(result: Any) -> dict[str, str]:
    counts = {
        "read_rows": result.storage_rows_read(),
        "read_bytes": result.storage_bytes_read(),
        "written_rows": result.rows_written(),
        "written_bytes": result.bytes_written(),
        "elapsed_ns": int(result.elapsed() * 1e9),
    }
    return {name: str(count) for name, count in counts.items()}
