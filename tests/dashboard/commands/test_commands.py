import json

import pytest

from dashboard.management.commands import replay
from summarizer.deployment import envfile, provider_config
from summarizer.pentagi.catalogue import SLOTS
from tests.harness.data import DATA, EXPORT, as_lines, export_rows, original_path
from tests.harness.server import Server

PENTESTER = str(original_path("flow1-pentester-task2"))
ASSISTANT = [
    str(original_path("flow2-assistant")),
    "--agent",
    "assistant",
    "--window",
    "32768",
    "--no-guard",
    "--bytes-per-token",
    "3.2",
]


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
    given = [*ASSISTANT, "--reserve-tokens", "4096"]
    status, output, _ = chaintune("replay", *given, "--check")
    assert (status, output[:25]) == (1, "31 of 44 calls do not fit")
    status, env, errors = chaintune("recommend", *given)
    assert (status, envfile.read(env.encode()).found) == (0, 14)
    assert "LAST_SEC_BYTES: 76800 -> 24576" in errors
    assert "--force-recreate" in errors
    (tmp_path / "new.env").write_text(env)
    assert chaintune("replay", *given, "--check", "--env", tmp_path / "new.env")[0] == 0


@pytest.mark.parametrize(
    ("options", "state", "status"),
    [
        ("--window 128K", "fits", 0),
        ("--window 40K --no-guard", "fails", 1),
        ("--window 44500 --no-guard", "close", 1),
        ("--provider-config hosted-namesake.yml", "unknown", 2),
        ("--provider-config router-names.yml", "fits", 0),
    ],
)
def test_check_follows_the_state(chaintune, monkeypatch, options, state, status):
    monkeypatch.chdir(DATA / "cases")
    arguments = ["../recorded/refused/msgchains.csv.gz", "--json", "--check", *options.split()]
    found, output, _ = chaintune("replay", *arguments)
    assert (json.loads(output)["state"], found) == (state, status)


def test_check_does_not_pass_with_no_window(chaintune):
    status, _, errors = chaintune("replay", PENTESTER, "--check")
    assert (status, "a window is missing" in errors) == (2, True)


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
    assert "other.env: the file sets none of the summarizer's variables" in errors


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
        ([PENTESTER, "--model", "openai/gpt5"], "Did you mean openai/gpt-5"),
        ([PENTESTER, "--model", "openai/gpt-5", "--window", 9], "not allowed with"),
        ([PENTESTER, "--no-guard"], "goes with --window"),
        ([PENTESTER, "--window", 0], "must be from 1"),
        ([PENTESTER, "--bytes-per-token", "nan"], "from 0.5 to 20"),
        ([PENTESTER, "--agent", "boss"], "invalid choice"),
        ([PENTESTER, "--tokenizer", "missing.json"], "missing.json: No such file"),
        ([EXPORT, "--flow", 9], "The files have: 1, 2, 3"),
    ],
)
def test_bad_input_exits_2_with_one_message(chaintune, arguments, message):
    status, output, errors = chaintune("replay", *arguments)
    assert (status, output, len(errors.splitlines())) == (2, "", 1)
    assert message in errors


def report(chaintune, *arguments):
    return json.loads(chaintune("replay", *arguments, "--json")[1])


def test_the_shell_takes_what_the_page_takes(chaintune):
    assert "a window of 1M" in report(chaintune, PENTESTER, "--window", "1M")["verdict"]
    assert "openai/gpt-5-mini" in report(chaintune, PENTESTER, "--model", "gpt-5-mini")["verdict"]


def test_an_agent_that_an_export_does_not_need_gets_a_warning(chaintune):
    assert "--agent is ignored" in chaintune("replay", EXPORT, "--agent", "coder")[2]


def test_the_next_call_is_apart_from_the_calls_and_fails_the_check(chaintune):
    arguments = [DATA / "cases/first-call-refused.jsonl", "--window", 32768, "--no-guard"]
    arguments += ["--reserve-tokens", 26214, "--bytes-per-token", 3.2]
    found = report(chaintune, *arguments)
    (chain,) = found["chains"]
    assert (chain["calls"], chain["next_call"]["tokens"], chain["next_call"]["fits"]) == (
        [],
        7063,
        False,
    )
    assert (found["safe_max_tokens"], found["window_needed"]) == ({"generator": 25705}, 33277)
    assert chaintune("replay", *arguments, "--check")[0] == 1


def test_the_crash_fails_the_check_only_on_that_release(chaintune, tmp_path):
    (env := tmp_path / "a.env").write_text(
        "SUMMARIZER_KEEP_QA_SECTIONS=5\nSUMMARIZER_LAST_SEC_BYTES=131072"
    )
    arguments = [PENTESTER, "--env", env, "--window", "1M", "--check", "--pentagi"]
    assert [chaintune("replay", *arguments, release)[0] for release in ("v2.0", "v2.1")] == [1, 0]
    assert report(chaintune, *arguments, "v2.0")["crashes"]


def test_a_missing_window_is_asked_for_and_never_passes_the_check(chaintune, tmp_path):
    (config := tmp_path / "p.yml").write_text("pentester: {model: big}\nsimple: {model: small}")
    arguments = ["replay", PENTESTER, "--provider-config", config, "--window", "big=1M", "--check"]
    status, _, errors = chaintune(*arguments)
    assert (status, "--window small=TOKENS" in errors) == (2, True)
    assert chaintune(*arguments, "--window", "64K")[0] == 0


def test_recommend_writes_the_operators_yaml_back_and_both_files_pass(chaintune, tmp_path):
    config, out, env = (tmp_path / name for name in ("own.yml", "out.yml", "new.env"))
    config.write_text("# mine\nagent:\n  model: lab  # ours\n  max_tokens: 32768\n")
    own = [*ASSISTANT, "--provider-config", config]
    assert chaintune("replay", *own, "--check")[0] == 1
    env.write_text(chaintune("recommend", *own, "--write-provider-config", out)[1])
    assert out.read_text().startswith("# mine\nagent:\n  model: lab  # ours\n")
    assert (
        chaintune("replay", *ASSISTANT, "--env", env, "--provider-config", out, "--check")[0] == 0
    )


def test_recommend_needs_no_file_and_says_what_it_rests_on(chaintune, tmp_path):
    arguments = [
        "--window",
        "64K",
        "--pick",
        "cheapest",
        "--write-provider-config",
        tmp_path / "new.yml",
    ]
    status, env, said = chaintune("recommend", *arguments)
    assert (status, "synthetic" in env, "synthetic" in said) == (0, True, True)
    assert len(provider_config.read((tmp_path / "new.yml").read_bytes()).slots) == 13
    assert chaintune("recommend")[0] == 2


def test_replay_leaves_no_data_folder(tmp_path):
    finished = Server(tmp_path / "data").run("replay", PENTESTER, "--window", "1M")
    assert (finished.returncode, finished.stderr, list(tmp_path.iterdir())) == (0, "", [])


def test_a_dump_over_the_limit_gets_the_line_that_makes_a_smaller_one(chaintune, tmp_path):
    with (dump := tmp_path / "all.sql").open("wb") as file:
        file.truncate(9 * 2**30)
    status, _, errors = chaintune("replay", dump)
    assert (status, "over the limit of 8 GB" in errors, "pg_dump" in errors) == (2, True, True)


def config_file(path, model, max_tokens):
    path.write_text(
        "".join(f"{slot}: {{model: {model}, max_tokens: {max_tokens}}}\n" for slot in SLOTS)
    )
    return path


def renamed(path, flow_id, **columns):
    path.write_bytes(as_lines(row | columns for row in export_rows(flow_id)))
    return path


def test_a_flow_that_ran_on_ollama_does_not_excuse_a_new_max_tokens(chaintune, tmp_path):
    rows = renamed(tmp_path / "rows.jsonl", 3, model="qwen3:32b", model_provider="ollama")
    config = config_file(tmp_path / "p.yml", "Qwen/Qwen3-32B", 32768)
    arguments = [
        "replay",
        rows,
        "--provider-config",
        config,
        "--window",
        "40K",
        "--no-guard",
        "--check",
    ]
    assert (chaintune(*arguments)[0], chaintune(*arguments, "--server", "ollama")[0]) == (1, 0)


@pytest.mark.parametrize("name", ["Qwen/Qwen3-32B", "local-model"])
def test_a_typed_model_beats_the_envs(chaintune, tmp_path, name):
    (env := tmp_path / "a.env").write_text("LLM_SERVER_URL=http://gpu\nLLM_SERVER_MODEL=old\n")
    windows = ["--window", f"{name}=16K", "--window", "1M"]
    assert not report(chaintune, PENTESTER, "--env", env, "--model", name, *windows)["fits"]


def test_a_window_that_the_catalogue_would_overrule_is_refused(chaintune, tmp_path):
    config = config_file(tmp_path / "p.yml", "gpt-5-mini", 8192)
    arguments = [PENTESTER, "--model", "gpt-5-mini", "--provider-config", config, "--window", "16K"]
    status, output, errors = chaintune("replay", *arguments)
    assert (status, output, "serves no model" in errors) == (2, "", True)


def test_a_typed_window_keeps_the_models_input_limit(chaintune, tmp_path):
    config = config_file(tmp_path / "p.yml", "gpt-5-mini", 8192)
    found = report(
        chaintune, PENTESTER, "--provider-config", config, "--window", 400000, "--no-guard"
    )
    assert found["least_headroom"] == 272000 - found["peak_tokens"]


def test_files_for_flows_on_two_models_give_the_verdict_that_they_state(chaintune, tmp_path):
    flows = [
        renamed(tmp_path / f"{name}.jsonl", n, model=name)
        for n, name in [(2, "large"), (3, "small")]
    ]
    arguments = [*flows, "--window", "large=128K", "--window", "small=24K", "--no-guard"]
    env, out = tmp_path / "new.env", tmp_path / "out.yml"
    env.write_text(chaintune("recommend", *arguments, "--write-provider-config", out)[1])
    assert (
        report(chaintune, *arguments, "--env", env, "--provider-config", out)["verdict"]
        in env.read_text()
    )


def test_max_tokens_in_extra_body_is_refused(chaintune, tmp_path):
    (config := tmp_path / "p.yml").write_text("pentester:\n  extra_body: {max_tokens: 32768}\n")
    status, _, errors = chaintune("replay", PENTESTER, "--provider-config", config)
    assert (status, "line 2: max_tokens in extra_body" in errors) == (2, True)


def test_with_no_file_an_option_for_files_is_refused(chaintune):
    assert "--flow goes with a FILE" in chaintune("recommend", "--window", "64K", "--flow", 9)[2]


def test_the_command_takes_the_server_and_reasoning_from_a_env_unless_they_are_typed(tmp_path):
    env = tmp_path / "env"
    env.write_text("LLM_SERVER_URL=http://gpu:11434/v1\nLLM_SERVER_PRESERVE_REASONING=true")

    def served(*more):
        command = replay.Command()
        given = command.create_parser("", "replay").parse_args(["a", "--env", str(env), *more])
        deployment = command.read_scenario(vars(given)).deployment
        return deployment.server_of("coder").key, deployment.provider.reasoning

    assert served("--model", "qwen3:8b", "--window", "32K") == ("ollama", True)
    assert served("--no-reasoning", "--server", "vllm") == ("vllm", False)
    assert served("--model", "openai")[0] == "hosted"
