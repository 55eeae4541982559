import json

import pytest
from django.core.management import call_command

from harness.data import EXPORT, original_path
from harness.server import Server
from summarizer import envfile

PENTESTER = str(original_path("flow1-pentester-task2"))
ASSISTANT = [
    str(original_path("flow2-assistant")),
    "--agent",
    "assistant",
    "--window",
    "32768",
    "--no-guard",
]


@pytest.fixture
def chaintune(capsys):
    """With no `db` fixture, any use of the database would fail these tests."""

    def run(*arguments):
        try:
            call_command(*map(str, arguments))
        except SystemExit as stop:
            return stop.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


def test_the_json_has_null_for_what_the_file_does_not_say(chaintune):
    (chain,) = json.loads(chaintune("replay", PENTESTER, "--json")[1])["chains"]
    expected = {"flow_id": None, "type": "pentester", "task_id": None, "turns": 46, "sections": 1}
    expected |= {"bytes": 180507, "final": [54368], "summaries": 9, "verbatim": 20047}
    assert chain.items() >= expected.items()
    first = {"sections": [17006], "compacted": False, "overflow": False, "fits": None}
    assert chain["calls"][0].items() >= first.items()


def test_an_export_uses_what_it_measures_unless_a_value_is_typed(chaintune):
    output = chaintune("replay", EXPORT, "--flow", 2, "--summary-bytes", 500, "--json")[1]
    (chain,) = json.loads(output)["chains"]
    assert (chain["flow_id"], chain["type"]) == (2, "assistant")
    assert chain["assumptions"].items() >= {"bytes_per_token": 3.1, "summary_bytes": 500}.items()


def test_check_fails_until_the_recommended_env_is_used(chaintune, tmp_path):
    status, output, _ = chaintune("replay", *ASSISTANT, "--check")
    assert (status, output[:25]) == (1, "31 of 44 calls do not fit")
    status, env, errors = chaintune("recommend", *ASSISTANT)
    assert (status, errors, envfile.read(env.encode()).found) == (0, "", 14)
    assert env.startswith("# PentAGI summarizer settings from Chaintune. Model: 32K, no guard")
    (tmp_path / "new.env").write_text(env)
    assert chaintune("replay", *ASSISTANT, "--check", "--env", tmp_path / "new.env")[0] == 0


def test_the_table_never_rounds_the_share_condensed_up_to_all(chaintune, tmp_path):
    messages = [{"role": "user", "content": "Scan the host."}]
    for text in ["x" * 10_000] * 2000:
        messages += [{"role": "assistant", "content": text}, {"role": "user", "content": "Go on."}]
    path = tmp_path / "long.json"
    path.write_text(json.dumps(messages))
    assert 0.995 <= json.loads(chaintune("replay", path, "--json")[1])["share_condensed"] < 1
    assert " >99% " in chaintune("replay", path)[1]


def test_an_env_that_sets_nothing_gets_a_warning(chaintune, tmp_path):
    (tmp_path / "other.env").write_text("OPEN_AI_KEY=secret\n")
    status, _, errors = chaintune("replay", *ASSISTANT, "--env", tmp_path / "other.env")
    assert status == 0
    assert "other.env: the file sets none of the 14 variables" in errors


def test_with_no_window_recommend_keeps_the_settings_and_says_why(chaintune):
    status, env, errors = chaintune("recommend", PENTESTER)
    assert (status, "LAST_SEC_BYTES=51200" in env, "Give --model or --window" in errors) == (
        0,
        True,
        True,
    )


def test_a_tokenizer_changes_the_tokens_and_not_the_bytes(chaintune, tokenizer_file):
    plain, counted = (
        json.loads(chaintune("replay", PENTESTER, "--json", *more)[1])
        for more in ([], ["--tokenizer", tokenizer_file])
    )
    assert plain["chains"][0]["final"] == counted["chains"][0]["final"]
    assert plain["peak_tokens"] != counted["peak_tokens"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.json"], "missing.json: No such file"),
        ([__file__], "test_commands.py: line 1"),
        ([PENTESTER, "--env", "missing.env"], "missing.env: No such file"),
        ([PENTESTER, "--model", "openai/gpt5"], "Close: openai/gpt-5"),
        ([PENTESTER, "--model", "openai/gpt-5", "--window", 9], "not allowed with"),
        ([PENTESTER, "--no-guard"], "goes with --window"),
        ([PENTESTER, "--window", 0], "must be from 1"),
        ([PENTESTER, "--bytes-per-token", "nan"], "must be from 0.5"),
        ([PENTESTER, "--agent", "boss"], "invalid choice"),
        ([PENTESTER, "--tokenizer", "missing.json"], "missing.json: No such file"),
        ([EXPORT, "--flow", 9], "The files have: 1, 2, 3"),
    ],
)
def test_bad_input_exits_2_with_one_message(chaintune, arguments, message):
    status, output, errors = chaintune("replay", *arguments)
    assert (status, output, len(errors.splitlines())) == (2, "", 1)
    assert message in errors


def test_replay_leaves_no_data_folder(tmp_path):
    finished = Server(tmp_path / "data").run("replay", PENTESTER)
    assert (finished.returncode, finished.stderr, list(tmp_path.iterdir())) == (0, "", [])
