"""Advice about a model's trained length and llama.cpp's slots, and what a trial corrects."""

import pytest

from summarizer.advice.deploy import Deploy
from summarizer.advice.options import advise
from summarizer.advice.server_trial import Observed, ServerTrial, corrections
from summarizer.analysis.analysis import analyse
from summarizer.analysis.findings import find
from summarizer.analysis.verdict import verdict_of
from summarizer.deployment.changes import as_values
from summarizer.deployment.scenario import Scenario
from summarizer.pentagi.catalogue import Model
from tests.support.analysis import installation_of, recorded


def on(server, window=8192, **fields):
    model = Model("m", window, server=server, **fields)
    return Scenario(base=installation_of(model, model="own/m"))


def titles_of(analysis):
    return [group[0].title for group in find(analysis)]


@pytest.mark.parametrize(
    ("server", "trained", "state", "said", "flag"),
    [
        ("llama.cpp", 8192, "fits", "the flag is not enough: llama.cpp also needs", True),
        ("ollama", 8192, "fails", "Ollama serves no more than that", False),
        ("vllm", None, "fits", "Check that the model was trained for that length", True),
    ],
)
def test_a_window_past_the_trained_length_takes_more_than_a_flag(
    server, trained, state, said, flag
):
    scenario = on(server, 4096, trained_length=trained)
    judged = analyse(recorded("defaults"), scenario.on_window(262144))
    (step,) = Deploy(judged, scenario.base).steps
    assert (verdict_of(judged).state, bool(step.code)) == (state, flag)
    assert said in step.text
    assert ("The window is past the model's trained length" in titles_of(judged)) == bool(trained)


@pytest.mark.parametrize("server", ["llama.cpp", "ollama"])
def test_such_a_window_is_never_our_advice(server):
    flows = recorded("refused")
    found = advise(flows, on(server, trained_length=8192), with_table=True)
    assert [option.window for option in found.options] == [None]
    assert all("trained for 8,192" in row.caveat for row in found.table)
    assert not found.would_do or "trained for 8,192" in found.warning


def test_shared_slots_are_a_finding_until_our_flag_replaces_them():
    title = "Requests at the same time may not fit together"
    shared = on("llama.cpp", 65536, parallel_slots=4)
    assert title in titles_of(analyse(recorded("defaults"), shared))
    assert title not in titles_of(analyse(recorded("defaults"), shared.on_window(49152)))


@pytest.mark.parametrize(
    ("judged_as", "observed", "changes"),
    [
        ("llama.cpp", Observed("took", 5000, "llama.cpp", 8000), {}),
        ("vllm", Observed("took", 5000, "vllm", 8000), {"server.m": "vllm-0.32"}),
        ("vllm-0.32", Observed("refused", 5000, "vllm-0.32", 8000), {"server.m": "vllm"}),
        ("sglang", Observed("took", 5000, "sglang"), {"window.m": "9000", "guard.m": "false"}),
        (
            "llama.cpp",
            Observed("refused", 5000, "llama.cpp"),
            {"window.m": "unknown", "guard.m": "false"},
        ),
        (
            "ollama",
            Observed("cut", 5000, "ollama", read_tokens=4096),
            {"window.m": "4096", "guard.m": "false"},
        ),
    ],
)
def test_a_trial_corrects_what_does_not_explain_its_outcome(judged_as, observed, changes):
    trial = ServerTrial("a call", "m", judged_as, 8000, 5000, max_tokens=4000, answer_room=2000)
    assert as_values(corrections(trial, observed)) == changes
