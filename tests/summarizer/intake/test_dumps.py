import bz2
import gzip
import io
import lzma
import subprocess
import tarfile
import zipfile

import pytest

from summarizer import limits, streams
from summarizer.errors import InputError
from summarizer.intake.files import read_files
from tests.harness.data import DATA, DATABASE, EXPORT, export_shapes, read, shapes, unzipped
from tests.harness.postgres import find_programs

# Another table's text can hold whole lines of a dump.
OTHER_TABLES = r"""
CREATE TABLE logs (id int, "Odd, name" text);
INSERT INTO logs VALUES (1, E'\\.\nCOPY public.msgchains (id, chain) FROM stdin;\n1\t[]');
CREATE TABLE old_msgchains AS SELECT * FROM msgchains LIMIT 3;
CREATE TABLE notes (text text);
INSERT INTO notes VALUES ('INSERT INTO public.msgchains VALUES (1);'), ('\.'), ('');
INSERT INTO notes VALUES (E'it''s;\nINSERT INTO public.msgchains VALUES (1);\n');
ALTER TABLE msgchains ALTER id ADD GENERATED ALWAYS AS IDENTITY;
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


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def tarred(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def case(name):
    return (DATA / "cases" / name).read_bytes()


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["-t", "*.msgchains"],
        ["--data-only", "-t", "msgchains"],
        ["--clean", "--create", "--quote-all-identifiers"],
        ["--compress=1"],
        ["--inserts"],
        ["--column-inserts", "--quote-all-identifiers", "--on-conflict-do-nothing"],
        ["--rows-per-insert=7"],
        ["--inserts", "--data-only", "-t", "msgchains"],
        ["--format=custom"],
        ["--format=custom", "--compress=0"],
        ["--format=custom", "--inserts"],
        ["--format=tar"],
    ],
    ids=" ".join,
)
def test_each_form_of_dump_gives_the_flows_of_an_export(database, expected, options):
    assert shapes(read(dump(database, *options))) == expected


@pytest.mark.parametrize(
    "save",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
        lambda data: data.decode().encode("utf-8-sig"),
        lambda data: lzma.compress(data, preset=0),
        bz2.compress,
        lambda data: zipped({"backup/db.sql": data, "__MACOSX/backup/._db.sql": b"\0\5"}),
        lambda data: gzip.compress(tarred({"db.sql.gz": gzip.compress(data)})),
        lambda data: tarred({"inner.zip": zipped({"db.sql": data})}),
        lambda data: b"WARNING:  database has a collation version mismatch\n" + data,
    ],
    ids=[
        "through a terminal",
        "by PowerShell",
        "with a mark",
        "xz",
        "bz2",
        "zip",
        "tar.gz",
        "zip in tar",
        "after a warning",
    ],
)
@pytest.mark.parametrize("options", [[], ["--inserts"]], ids=["copy", "inserts"])
def test_the_way_a_dump_is_saved_changes_nothing(database, expected, monkeypatch, save, options):
    monkeypatch.setattr(streams, "CHUNK", 101)
    assert shapes(read(save(dump(database, *options)))) == expected


def test_each_tenant_has_flows_of_its_own(postgres):
    pentagi = postgres.pentagi()
    pentagi.execute(
        'DELETE FROM msgchains WHERE flow_id <> 2; CREATE SCHEMA "Red team";'
        'CREATE TABLE "Red team".msgchains AS SELECT * FROM msgchains'
    )
    flows = read(dump(pentagi, "-t", "*.msgchains"))
    assert [flow.name for flow in flows] == ["Flow 2 of Red team", "Flow 2 of public"]
    assert shapes(flows) == [(44, 11, 200194)] * 2


def test_an_archive_that_pg_dump_wrote_to_a_file_or_a_folder_is_read(database, expected, tmp_path):
    dump(database, "--format=custom", "--file", tmp_path / "file")
    assert shapes(read((tmp_path / "file").read_bytes())) == expected
    dump(database, "--format=directory", "--file", tmp_path / "folder")
    files = {f"x/{path.name}": path.read_bytes() for path in sorted(tmp_path.glob("folder/*"))}
    assert shapes(read(zipped(files))) == expected
    with pytest.raises(InputError, match="whole folder in a zip"):
        read(files["x/toc.dat"])


@pytest.mark.parametrize(
    "name", ["custom-format.dump", "backup.zip", "verbose-tty.sql", "pgadmin-escape.csv"]
)
def test_the_usual_ways_to_back_up_one_chain_agree(name):
    (flow,) = read(case(name))
    (from_zip,) = read(case("backup.zip"))
    assert [chain.agent for chain in flow.chains] == ["coder"]
    assert flow.chains[0].messages == from_zip.chains[0].messages


def test_inserts_that_no_pg_dump_wrote_are_read():
    assert shapes(read((DATABASE / "pentagi.sql.gz").read_bytes())) == export_shapes()


def test_the_other_files_of_an_archive_are_left_out_and_named():
    told, files = [], {".env": b"KEY=secret", "rows.jsonl": unzipped(EXPORT)}
    flows = read_files([("all.zip", io.BytesIO(zipped(files)))], told.append)
    assert shapes(flows) == export_shapes()
    assert told == ["all.zip: left out .env, in no format that Chaintune reads."]
    with pytest.raises(InputError, match=r"all\.zip: rows\.jsonl: line 1: .*cut short"):
        read(zipped(files | {"rows.jsonl": b'{"chain": ['}), "all.zip")


@pytest.mark.parametrize(
    ("options", "spoil", "cause"),
    [
        (["--schema-only"], bytes, "no rows of msgchains"),
        (["--inserts", "--data-only"], bytes, "does not name the columns of flows"),
        (["-Fc"], lambda data: data[: len(data) // 2], "damaged or cut short"),
        (["-Fc"], lambda data: data.replace(b"\n", b"\r\n"), "docker exec -t"),
        (["-Fc"], lambda data: data.decode("cp437").encode("utf-16"), "PowerShell"),
        (["-Z1"], lambda data: data.decode("cp437").encode("utf-16"), "PowerShell"),
        (
            [],
            lambda data: (
                b"pg_dump: reading schemas\n"
                + data.replace(b"COPY public.fl", b'COPpg_dump: creating TABLE "x"\nY public.fl')
            ),
            "pg_dump -v",
        ),
        ([], lambda _: b'pg_dump: error: database "x" does not exist\r\n', "does not exist"),
    ],
)
def test_a_dump_that_is_of_no_use_gets_its_cause_and_a_command(database, options, spoil, cause):
    with pytest.raises(InputError, match=f"{cause}.*docker exec pgvector pg_dump"):
        read(spoil(dump(database, *options)))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
@pytest.mark.parametrize("page", ["cp437", "cp850", "cp866", "cp936"])
def test_a_dump_that_powershell_garbled_is_refused_with_that_cause(page, encoding):
    original = case("powershell-original.sql").replace(b"\n", b"\r\n")
    assert shapes(read(original.decode().encode(encoding))) == shapes(read(original))
    with pytest.raises(InputError, match=r"PowerShell.*code page.*docker cp"):
        read(original.decode(page, "replace").encode(encoding))


def test_garbled_output_of_a_tool_among_sound_text_is_no_fault_of_the_file():
    garbled = "主机端口开放".encode().decode("cp437").encode()
    content = case("powershell-original.sql").replace("主机".encode(), garbled, 20)
    assert read(content.replace(b"\n", b"\r\n"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'id,traceId,type,input\n"g1","t1","GENERATION","[]"\n', "Langfuse.*as JSON or JSONL"),
        (b"id,type,flow_id\n1,coder,1\n", "no “chain” column"),
        (b"\x28\xb5\x2f\xfd\x00", "zstd"),
        (b"Error response from daemon: No such container: pgvector\n", "No such container"),
        (zipped({}), "no file in it"),
        (zipped({"a": b"[" * 99})[:-30], "zip data is damaged"),
        (tarred({"a": b" " * 9999})[:2000], "tar data is damaged"),
        (bz2.compress(b"[")[:-9], "bz2 data is damaged"),
    ],
    ids=range(8),
)
def test_a_file_that_is_not_read_is_named_for_what_it_is(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_only_the_tables_that_are_kept_count_against_the_limit(monkeypatch):
    chains = case("powershell-original.sql")
    rows = b"1\t%s\n" % (b"x" * 999) * 500
    others = b"".join(
        b"COPY public.%s (flow_id, result) FROM stdin;\n%s\\.\n" % (table, rows)
        for table in (b"termlogs", b"msglogs", b"toolcalls")
    )
    monkeypatch.setattr(limits, "UNZIPPED", limits.UNZIPPED._replace(most=100_000))
    assert shapes(read(gzip.compress(chains + others))) == shapes(read(chains))
    for name, most in (("BACKUP", limits.MB), ("UNZIPPED", 10_000)):
        limit = getattr(limits, name)._replace(most=most)
        with monkeypatch.context() as patch:
            patch.setattr(limits, name, limit)
            with pytest.raises(limits.LimitError, match=f"{limit.what}.*pg_dump"):
                read(gzip.compress(chains + others))


def test_a_dump_that_was_cut_short_is_refused_with_its_line(database):
    lines = dump(database).splitlines(keepends=True)
    at = next(n for n, line in enumerate(lines) if line.startswith(b"COPY public.msgchains ("))
    at = next(n for n in range(at, len(lines)) if lines[n].count(b"\t") > 8) + 2
    for rest in (b"", lines[at][:500]):
        with pytest.raises(InputError, match=f"line {at + bool(rest)}: .*cut short"):
            read(b"".join(lines[:at]) + rest)
