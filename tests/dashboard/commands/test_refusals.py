"""The record outranks the replay, in the commands."""

import json
import re

import pytest

from summarizer.deployment import envfile
from summarizer.pentagi.settings import DEFAULT_PRESET
from tests.harness.data import DATA
from tests.harness.recorded import DIED

CASES = DATA / "cases"


def checked(chaintune, name, *options):
    status, printed, _ = chaintune("replay", CASES / name, "--check", "--json", *options)
    return status, json.loads(printed)


@pytest.mark.parametrize(
    ("name", "failure"),
    [
        ("wording-qwen.jsonl", {"kind": "refused", "input_limit": 12288, "window": None}),
        ("wording-lmstudio-keep.jsonl", {"kind": "refused", "window": 12288}),
        ("wording-llamacpp-500.jsonl", {"kind": "refused", "window": None, "tokens": None}),
        ("wording-gemini.jsonl", {"kind": "refused", "input_limit": 16384, "tokens": 16750}),
        ("wording-openrouter.jsonl", {"kind": "refused", "window": 16384, "tokens": 13500}),
        ("wording-bedrock-throttle.jsonl", {"kind": "rate"}),
        ("wording-max-tokens.jsonl", {"kind": "refused", "output_limit": 4096}),
        ("v22-guard.jsonl", {"kind": "refused", "window": 16384}),
        ("v22-cut.jsonl", {"kind": "cut"}),
        ("v22-assistant.sql", {"kind": "refused", "window": 12288, "tokens": 13500}),
    ],
)
def test_a_recorded_death_fails_the_check(chaintune, name, failure):
    status, report = checked(chaintune, name)
    (chain,) = report["chains"]
    assert (status, report["state"]) == (1, "fails")
    assert failure.items() <= chain["failure"].items()
    assert chain["deployment"]["window"] == (failure.get("window") or chain["deployment"]["window"])
    if name.startswith("v22"):
        assert (chain["deployment"]["pentagi"], chain["sources"]["pentagi"]) == (
            "v2.2",
            "as it ran",
        )


def test_an_error_that_cannot_be_read_is_shown_and_asked_about(chaintune):
    status, printed, warned = chaintune("replay", CASES / "wording-unknown.jsonl", "--check")
    assert (status, "gateway (code 7013)" in printed, "--refusal" in warned) == (2, True, True)
    answers = {
        why: checked(chaintune, "wording-unknown.jsonl", "--refusal", why)[0]
        for why in ("size", "other")
    }
    assert answers == {"size": 1, "other": 0}
    assert checked(chaintune, "wording-unknown.jsonl", "--model", "anthropic")[0] == 0


def test_a_limit_on_the_input_alone_does_not_blame_max_tokens(chaintune):
    _, report = checked(chaintune, "wording-gemini.jsonl")
    (chain,) = report["chains"]
    assert [call["fits"] for call in [*chain["calls"], chain["next_call"]]] == [True] * 5 + [False]
    _, printed, _ = chaintune("replay", CASES / "wording-gemini.jsonl")
    assert "366 over a limit of 16,384 on the input alone" in printed
    assert "max_tokens" not in printed.partition("The deployment:")[0]


def test_an_overflow_with_no_numbers_holds_under_the_window_that_is_given(chaintune):
    status, printed, _ = chaintune(
        "replay", CASES / "wording-llamacpp-500.jsonl", "--check", "--window", "64K"
    )
    assert (status, "slots share one cache" in printed) == (1, True)


def test_a_request_as_large_as_a_refused_one_does_not_fit_in_any_chain(chaintune, tmp_path):
    rows = [json.loads(line) for line in (CASES / "wording-llamacpp-500.jsonl").open()]
    twin = rows[0] | {"id": 3, "task_id": 2}
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, [*rows, twin])))
    _, report = checked(chaintune, path, "--window", "64K")
    assert [chain["next_call"]["fits"] for chain in report["chains"]] == [False, False]


def test_a_fork_is_judged_without_the_guard(chaintune):
    status, report = checked(chaintune, "fork-migration.sql", "--window", "24K")
    assert (status, report["state"]) == (1, "fails")
    assert report["least_headroom"] == pytest.approx(-8800, abs=50)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (CASES / "wording-qwen.jsonl", []),
        (CASES / "wording-gemini.jsonl", []),
        (CASES / "wording-llamacpp-500.jsonl", ["--window", "64K"]),
        (CASES / "wording-unknown.jsonl", ["--refusal", "size"]),
        (CASES / "wording-unknown.jsonl", []),
        (DIED, []),
    ],
    ids=lambda value: getattr(
        value, "name", " ".join(map(str, value)) if type(value) is list else ""
    ),
)
def test_advice_loosens_no_limit_for_a_flow_that_overflowed(chaintune, source, options):
    for pick in ("recommended", "most-history"):
        _, env, _ = chaintune("recommend", source, *options, "--pick", pick)
        values, defaults = envfile.read(env.encode()).preset.values(), DEFAULT_PRESET.values()
        limits = [name for name, default in defaults.items() if type(default) is int]
        assert [name for name in limits if values[name] > defaults[name]] == []


@pytest.mark.parametrize(
    ("name", "options"),
    [("wording-qwen.jsonl", []), ("wording-llamacpp-500.jsonl", ["--window", "64K"])],
)
def test_the_advice_keeps_under_what_was_refused(chaintune, tmp_path, name, options):
    (env := tmp_path / ".env").write_text(chaintune("recommend", CASES / name, *options)[1])
    status, report = checked(chaintune, name, *options, "--env", env)
    (chain,), (ran,) = report["chains"], checked(chaintune, name, *options)[1]["chains"]
    answered = max(call["tokens"] for call in ran["calls"])
    assert status == 0
    assert chain["peak_tokens"] <= (chain["failure"]["input_limit"] or answered)


def test_the_advice_lowers_max_tokens_to_the_stated_limit(chaintune):
    _, env, steps = chaintune("recommend", CASES / "wording-max-tokens.jsonl")
    assert re.search(r"max_tokens of .*coder.*: 16384 -> 4096", steps)
    assert "the one call fits" in env


@pytest.mark.parametrize(("max_tokens", "status"), [(32768, 0), (32769, 1)])
def test_vllm_0_32_refuses_a_max_tokens_over_its_window(chaintune, tmp_path, max_tokens, status):
    (config := tmp_path / "provider.yml").write_text(f"coder:\n  max_tokens: {max_tokens}\n")
    options = [
        "--window",
        "32K",
        "--no-guard",
        "--server",
        "vllm-0.32",
        "--provider-config",
        config,
    ]
    found, report = checked(chaintune, "powershell-original.sql", *options)
    assert (found, {call["fits"] for call in report["chains"][0]["calls"]}) == (
        status,
        {not status},
    )


def test_a_fallback_provider_gets_a_notice(chaintune, tmp_path):
    (env := tmp_path / ".env").write_text("LLM_FALLBACK_PROVIDER=openai\nSUMMARIZER_USE_QA=true\n")
    assert "refusals are then hidden" in chaintune("replay", CASES / "backup.zip", "--env", env)[2]
    assert envfile.read(b"LLM_FALLBACK_PROVIDER=\nSUMMARIZER_USE_QA=true\n").warnings == []


def test_a_dump_that_powershell_garbled_gets_its_cause_and_a_command(chaintune):
    status, _, errors = chaintune("replay", CASES / "powershell-cp437.sql", "--window", "36K")
    assert (status, "PowerShell" in errors, "docker cp" in errors) == (2, True, True)
    _, report = checked(chaintune, "powershell-original.sql", "--window", "36K")
    assert (report["state"], report["peak_tokens"]) == ("fits", 12463)
