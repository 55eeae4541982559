"""`replay --baseline`, `--strict` and `strip`: what a repository's CI runs."""

import gzip
import json
import lzma
import re

import pytest

from dashboard.models import Flow
from summarizer.pentagi.settings import BY_NAME
from tests.harness.data import DATA
from tests.harness.recorded import DIED, RECORDINGS, rows_path
from tests.support.pages import flow_of, notices, upload

DEFAULTS = rows_path("defaults")
TRACES = DATA / "recorded/traced/ingestion.jsonl.xz"
RUINOUS = "".join(f"{name}=1024\n" for name in BY_NAME if name.endswith("_BYTES"))
EVERY_RECORDING = [*map(rows_path, RECORDINGS), DIED, TRACES]


@pytest.fixture
def gate(chaintune, tmp_path):
    def run(new, *options, old="", on=("--window", "200K")):
        (tmp_path / "old.env").write_text(old)
        (tmp_path / "new.env").write_text(new)
        files = ["--env", tmp_path / "new.env", "--baseline", tmp_path / "old.env"]
        return chaintune("replay", DEFAULTS, *on, *files, *options)

    return run


@pytest.fixture
def stripped(chaintune, tmp_path):
    def strip(path):
        status, printed, _ = chaintune("strip", path)
        assert status == 0
        (tmp_path / "flows.json").write_text(printed)
        return tmp_path / "flows.json"

    return strip


def test_ruinous_settings_that_fit_are_a_regression(gate):
    status, printed, _ = gate(RUINOUS, "--check")
    assert (status, "There is a regression" in printed) == (1, True)
    assert gate(RUINOUS)[0] == 0


def test_equal_or_better_settings_pass(gate):
    assert gate("SUMMARIZER_LAST_SEC_BYTES=51200\n", "--check")[0] == 0
    assert gate("", "--check", old=RUINOUS)[0] == 0


def test_the_tolerance_decides_what_is_a_regression(gate):
    assert gate(RUINOUS, "--check", "--tolerance", "1000")[0] == 0
    assert gate(RUINOUS, "--tolerance", "-1")[0] == 2


def test_the_comparison_is_in_the_json_and_the_markdown(gate):
    report = json.loads(gate(RUINOUS, "--json", on=("--model", "anthropic"))[1])
    assert report["regressions"] == ["look_backs", "summaries", "total_cost"]
    assert report["baseline"]["look_backs"]["kept"] > report["look_backs"]["kept"]
    row = re.search(r"^\| Look-backs kept .*", gate(RUINOUS, "--markdown")[1], re.MULTILINE)
    assert "regression" in row[0]


def test_strict_fails_on_a_misspelt_variable_of_the_new_file_only(gate):
    slip = "SUMMARIZER_LAST_SEC_BYTE=1024\n"
    status, _, said = gate(slip, "--strict")
    assert (status, "SUMMARIZER_LAST_SEC_BYTES" in said) == (2, True)
    assert gate(slip, "--check")[0] == 0
    assert gate("SUMMARIZER_LAST_SEC_BYTES=51200\n", "--strict", "--check", old=slip)[0] == 0


def without_text(report):
    """Drop the one key that may quote a server's error."""
    for chain in report["chains"]:
        (chain["failure"] or {}).pop("text", None)
    return report


@pytest.mark.parametrize("path", EVERY_RECORDING, ids=lambda path: path.parent.name + path.suffix)
def test_a_stripped_recording_gives_the_same_figures_and_advice(chaintune, stripped, path):
    copy = stripped(path)
    unzipped = (lzma if path.suffix == ".xz" else gzip).decompress(path.read_bytes())
    assert copy.stat().st_size < len(unzipped) / 10
    for options in ([], ["--window", "48K", "--summary-bytes", "900"]):
        original, replayed = (
            without_text(json.loads(chaintune("replay", file, "--json", *options)[1]))
            for file in (path, copy)
        )
        assert replayed == original
    original, advised = (chaintune("recommend", file, "--window", "48K") for file in (path, copy))
    assert advised[:2] == original[:2]
    assert chaintune("verify", copy, "--json")[:2] == chaintune("verify", path, "--json")[:2]


def strings_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return {text for inner in value for text in strings_in(inner)}
    return {value} if isinstance(value, str) else set()


def test_a_stripped_file_does_not_depend_on_any_secret(chaintune, stripped, tmp_path):
    """So no hash in it can confirm a guess: two flows that differ in a secret strip alike."""
    rows = gzip.decompress(DIED.read_bytes())
    assert b"192.0.2.33" in rows
    other = tmp_path / "other.sql"
    other.write_bytes(rows.replace(b"192.0.2.", b"172.9.8.").replace(b"staging", b"classic"))
    first = stripped(DIED).read_text()
    assert stripped(other).read_text() == first
    assert max(map(len, strings_in(json.loads(first)))) < 40


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda text: text[:-200], "edited or cut short"),
        (lambda text: text.replace('"coder"', '"searcher"'), "edited or cut short"),
        (lambda text: text.replace('stripped":1', 'stripped":2'), "only a later Chaintune"),
    ],
)
def test_a_damaged_stripped_file_is_refused(chaintune, stripped, edit, said):
    copy = stripped(DIED)
    copy.write_text(edit(copy.read_text()))
    status, _, error = chaintune("replay", copy)
    assert (status, said in error) == (2, True)


def test_the_first_stripped_format_gives_the_figures_of_its_original(chaintune):
    original, replayed = (
        without_text(json.loads(chaintune("replay", file, "--json")[1]))
        for file in (DIED, DATA / "stored/stripped-1.json")
    )
    assert replayed == original


def test_the_page_strips_a_flow_and_reads_it_back_beside_its_original(client, db):
    original = flow_of(client, DIED.read_bytes())
    content = client.get(f"{original.get_absolute_url()}stripped.json").content
    copy = flow_of(client, content)
    assert "nothing in it is new" in notices(upload(client, content))
    upload(client, DIED.read_bytes())
    assert Flow.objects.count() == 2
    reports = [client.get(flow.get_absolute_url()).context["report"] for flow in (original, copy)]
    figures = [(r.headline, r.analysis.look_backs.kept, r.analysis.total_cost) for r in reports]
    assert figures[0] == figures[1]
