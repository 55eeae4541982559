import gzip
import lzma
import subprocess

import pytest

from summarizer import limits, streams
from summarizer.errors import InputError
from tests.harness.data import DATABASE, EXPORT, read, shapes, unzipped
from tests.harness.postgres import find_programs

# Another table's text can hold whole lines of a dump.
OTHER_TABLES = r"""
CREATE TABLE logs (id int, "Odd, name" text);
INSERT INTO logs VALUES (1, E'\\.\nCOPY public.msgchains (id, chain) FROM stdin;\n1\t[]');
CREATE TABLE old_msgchains AS SELECT * FROM msgchains LIMIT 3;
CREATE TABLE notes (text text);
INSERT INTO notes VALUES ('INSERT INTO public.msgchains VALUES (1);'), ('\.'), ('');
"""


@pytest.fixture(scope="module")
def database(postgres):
    pentagi = postgres.pentagi()
    pentagi.execute("DELETE FROM msgchains WHERE flow_id = 1")
    pentagi.execute(OTHER_TABLES)
    return pentagi


@pytest.fixture(scope="module")
def expected():
    return shapes(read(unzipped(EXPORT))[1:])


def dump(database, *options):
    command = [find_programs() / "pg_dump", "--dbname", database.url, *options]
    return subprocess.run(command, check=True, capture_output=True).stdout


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["-t", "*.msgchains"],
        ["--data-only", "-t", "msgchains"],
        ["--clean", "--create", "--quote-all-identifiers"],
        ["--compress=1"],
    ],
    ids=" ".join,
)
def test_a_plain_dump_gives_the_flows_of_an_export(database, expected, options):
    assert shapes(read(dump(database, *options))) == expected


@pytest.mark.parametrize(
    "save",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
        lambda data: data.decode().encode("utf-8-sig"),
        lambda data: lzma.compress(data, preset=0),
    ],
    ids=["through a terminal", "by PowerShell", "with a mark", "xz"],
)
def test_the_way_a_dump_is_saved_changes_nothing(database, expected, monkeypatch, save):
    monkeypatch.setattr(streams, "CHUNK", 101)
    assert shapes(read(save(dump(database)))) == expected


def test_each_tenant_has_flows_of_its_own(postgres):
    pentagi = postgres.pentagi()
    pentagi.execute(
        'DELETE FROM msgchains WHERE flow_id <> 2; CREATE SCHEMA "Red team";'
        'CREATE TABLE "Red team".msgchains AS SELECT * FROM msgchains'
    )
    flows = read(dump(pentagi, "-t", "*.msgchains"))
    assert [flow.name for flow in flows] == ["Flow 2 of Red team", "Flow 2 of public"]
    assert shapes(flows) == [(44, 11, 200194)] * 2


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--format=custom", "pg_restore -f"),
        ("--format=tar", "pg_restore -f"),
        ("--inserts", "INSERT statements"),
        ("--column-inserts", "INSERT statements"),
        ("--schema-only", "no rows of msgchains"),
    ],
)
def test_another_form_gets_the_line_that_makes_a_plain_dump(database, option, cause):
    with pytest.raises(InputError, match=f"{cause}.*docker exec pgvector pg_dump"):
        read(dump(database, option, "-t", "msgchains"))


def test_inserts_with_no_header_get_that_line_too():
    with pytest.raises(InputError, match=r"line 6: .*docker exec pgvector pg_dump"):
        read((DATABASE / "pentagi.sql.gz").read_bytes())


def test_a_dump_over_the_limit_gets_that_line_too():
    head = gzip.compress(b"-- PostgreSQL database dump\nCOPY public.logs (text) FROM stdin;\n")
    rows = gzip.compress((b"x" * 63 + b"\n") * (limits.MB // 2), 1)
    with pytest.raises(limits.LimitError, match=r"512 MB\. .*docker exec pgvector pg_dump"):
        read(head + rows * 17)


def test_a_dump_that_was_cut_short_is_refused_with_its_line(database):
    lines = dump(database).splitlines(keepends=True)
    at = next(n for n, line in enumerate(lines) if line.startswith(b"COPY public.msgchains ("))
    at = next(n for n in range(at, len(lines)) if lines[n].count(b"\t") > 8) + 2
    for rest in (b"", lines[at][:500]):
        with pytest.raises(InputError, match=f"line {at + bool(rest)}: .*cut short"):
            read(b"".join(lines[:at]) + rest)
