import random
from dataclasses import replace
from functools import cache

import pytest

from summarizer.analysis.verification import Verification
from summarizer.inference.calibrating import calibrate
from summarizer.intake.parsing import parse_flow
from summarizer.pentagi.settings import BY_NAME, DEFAULT_PRESET, Preset, Settings
from tests.harness.data import DATA, EXPORT, as_lines, export_rows, read, simple_chain
from tests.harness.recorded import RECORDINGS, parsed, recording, true_preset
from tests.support.runs import flow_of, ran, random_history

LAST = BY_NAME["SUMMARIZER_LAST_SEC_BYTES"]


@cache
def verified(*names):
    return Verification([parsed(name) for name in names])


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recording_is_replayed_to_its_bill(name):
    rows = recording(name)
    usages = [bill.usage for chain in rows.chains for bill in chain.log.bills]
    total = verified(name).total
    assert total.billed == sum(u.input for u in usages + [e.usage for e in rows.log.exchanges])
    assert total.replayed == pytest.approx(total.billed, rel=0.01)
    assert total.replayed != total.billed


@pytest.mark.parametrize("name", RECORDINGS)
def test_the_ranges_hold_the_true_settings(name):
    ranges, preset = verified(name).ranges, true_preset(name)
    assert [v.name for v, its in ranges.items() if not its.holds(preset[v])] == []
    assert ranges[LAST].most < 1.2 * ranges[LAST].least
    assert verified(name).reproduces(preset)


def test_tight_and_defaults_are_told_apart():
    assert not verified("tight").reproduces(DEFAULT_PRESET)
    assert not verified("defaults").reproduces(true_preset("tight"))
    assert LAST in verified("tight").ruled_out(DEFAULT_PRESET)
    assert parsed("defaults").calibration.as_it_ran == DEFAULT_PRESET.values()
    as_it_ran = Preset.from_values(parsed("tight").calibration.as_it_ran)
    assert (as_it_ran.agent.last_sec_bytes, as_it_ran.agent.max_bp_bytes) == (24576, 8192)
    assert verified("tight").reproduces(as_it_ran)


def test_flows_with_different_settings_have_none_in_common():
    both = verified("defaults", "tight")
    assert both.ranges[LAST] is None
    assert not both.reproduces(DEFAULT_PRESET)


def test_a_setting_that_never_took_effect_is_untouched():
    ranges = verified("defaults").ranges
    assert not ranges[BY_NAME["SUMMARIZER_MAX_QA_BYTES"]].is_touched
    never_reached = ranges[BY_NAME["ASSISTANT_SUMMARIZER_LAST_SEC_BYTES"]]
    assert (bool(never_reached.least), never_reached.most) == (True, None)
    assert verified("tight").ranges[BY_NAME["SUMMARIZER_MAX_QA_BYTES"]].is_touched


@pytest.mark.parametrize("seed", range(12))
def test_any_settings_are_found_again(seed):
    rng, is_assistant = random.Random(seed), seed % 3 == 0
    settings = Settings(
        last_sec_bytes=rng.randint(20000, 120000),
        max_bp_bytes=rng.randint(4000, 20000),
        max_qa_sections=rng.choice([2, 3, 5, 10]),
        max_qa_bytes=rng.randint(30000, 130000),
        keep_qa_sections=rng.choice([1, 1, 2, 3]),
        sum_human_in_qa=seed % 3 == 1,
    )
    if is_assistant:
        chain = ran(random_history(seed, 8, 10, ends_with=None), settings, "assistant")
    else:
        chain = ran(random_history(seed), settings)
    preset, found = DEFAULT_PRESET.with_role(chain.role, settings), Verification([flow_of(chain)])
    assert found.reproduces(preset)
    assert [v.name for v, its in found.ranges.items() if not its.holds(preset[v])] == []


def test_limits_that_were_switched_off_are_reproduced():
    settings = Settings(preserve_last=False, use_qa=False)
    found = Verification([flow_of(ran(random_history(1), settings))])
    assert found.reproduces(Preset(settings))
    assert found.ruled_out(Preset(settings)) == []
    assert not found.reproduces(DEFAULT_PRESET)


def test_the_guards_compactions_are_not_taken_for_settings():
    flow = flow_of(*(ran(random_history(seed), Settings(), guard=16384) for seed in (1, 2)))
    assert calibrate(flow).as_it_ran == DEFAULT_PRESET.values()
    assert Verification([flow]).reproduces(DEFAULT_PRESET)
    assert "at about 16,000 tokens" in Verification([flow]).caveats[0]


def test_settings_that_changed_during_the_run_explain_nothing():
    sizes = 25000, 45000, 80000
    flow = flow_of(*(ran(random_history(n), Settings(last_sec_bytes=n)) for n in sizes))
    assert calibrate(flow).as_it_ran is None
    assert "No settings reproduce" in Verification([flow]).answer(DEFAULT_PRESET, "the defaults")


def test_a_long_chain_is_judged_by_its_start():
    settings = Settings(last_sec_bytes=40960)
    flow = flow_of(ran(random_history(1, 1, 2400), settings))
    assert calibrate(flow).as_it_ran == Preset(settings).values()


def test_a_long_conversation_is_held_to_its_early_merges():
    settings = replace(DEFAULT_PRESET.assistant, max_qa_sections=5)
    found = Verification([flow_of(ran(random_history(1, 400, 2, None), settings, "assistant"))])
    assert not found.reproduces(Preset(assistant=replace(settings, keep_qa_sections=400)))
    assert "from a sample" in found.caveats[0]


def test_cut_prompts_and_missing_rows_rule_out_nothing_that_is_true():
    rows = export_rows(1)
    for kept in (rows, [row for row in rows if row["type"] != "summarizer" or row["id"] % 4]):
        found = Verification([parse_flow(flow) for flow in read(as_lines(kept))])
        assert found.reproduces(DEFAULT_PRESET)
        assert "only in part" in found.caveats[0]


def test_a_number_under_one_is_read_as_pentagi_reads_it():
    found = Verification([parse_flow(flow) for flow in read(EXPORT.read_bytes())])
    assert found.reproduces(Preset(replace(Settings(), last_sec_bytes=0)))


def test_a_bare_history_reproduces_nothing():
    found = Verification([parse_flow(read(simple_chain("a"))[0])])
    assert (found.flows, found.reproduces(DEFAULT_PRESET)) == ([], False)


def test_a_trace_proves_what_its_rows_do():
    (traced,) = read((DATA / "recorded/traced/ingestion.jsonl.xz").read_bytes(), "batches.xz")
    found = Verification([parse_flow(traced)])
    assert found.reproduces(DEFAULT_PRESET)
    assert found.total.replayed == pytest.approx(verified("traced").total.billed, rel=0.02)


def test_sizes_that_came_back_a_little_short_still_tell_the_settings():
    settings, rng = Settings(last_sec_bytes=32768, max_bp_bytes=8192), random.Random(0)
    chains = []
    for chain in (ran(random_history(seed), settings) for seed in range(3)):
        sizes = {span: n - rng.randint(0, 600) for span, n in chain.history.summary_sizes.items()}
        chains.append(replace(chain, history=replace(chain.history, summary_sizes=sizes)))
    found = Verification([flow_of(*chains)])
    assert calibrate(flow_of(*chains)).as_it_ran == Preset(settings).values()
    assert found.reproduces(Preset(settings))
    assert not found.reproduces(Preset(replace(settings, last_sec_bytes=36000)))
    assert not found.reproduces(Preset(replace(settings, max_bp_bytes=10000)))
