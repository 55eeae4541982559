import base64
import random
from dataclasses import replace
from statistics import median, quantiles

import pytest
from msgspec import structs

from summarizer.engine.replay import Plan, replay
from summarizer.inference.calibrating import calibrate, schemas_of
from summarizer.inference.prices import prices_of
from summarizer.inference.samples import Rerun
from summarizer.inference.settings_used.recorded_summaries import Guess
from summarizer.intake.parsing import parse_flow
from summarizer.pentagi.catalogue import AGENTS, Prices
from summarizer.pentagi.settings import DEFAULT_PRESET, Settings
from summarizer.record.run_log import Bill, Exchange, FlowLog, ModelName, Usage
from summarizer.text.counts import TextCounts, count_text, total
from summarizer.text.kinds import KINDS, RATES, rates_of
from summarizer.tokens.calibration import Calibration
from summarizer.tokens.calls import Weights, cacheable
from summarizer.tokens.estimator import GENERAL
from tests.harness.data import EXPORT, read, simple_chain
from tests.harness.recorded import MODEL, RECORDINGS, call_errors, parsed, requests
from tests.support import runs
from tests.support.runs import flow_of, ran, random_history

DENSE = structs.replace(
    GENERAL,
    rates=rates_of(**dict(zip(KINDS, RATES, strict=True)) | {"runs": 0.85, "digits": 1.05}),
    prompt_byte=0.24,
    schema_byte=0.27,
)


def billed_runs(count=3, first=0, **options):
    return [ran(random_history(first + seed), Settings(), **options) for seed in range(count)]


def worst_error(calibration, chains, truth, model="m"):
    errors = []
    for chain in chains:
        rerun = Rerun(chain, Guess(Settings()))
        schemas = schemas_of(chain, calibration.tool_bytes)
        estimates = rerun.tokens(calibration.models[model].estimator or GENERAL, schemas)
        true = rerun.tokens(truth, AGENTS[chain.agent].tool_bytes)
        errors += [abs(ours / theirs - 1) for ours, theirs in zip(estimates, true, strict=True)]
    return max(errors)


def test_text_is_counted_by_kind():
    counts = count_text("getUrl 10.0.31 é!?".encode())
    assert counts == TextCounts(
        19, runs=8, digits=2, messages=1, numbers=3, humps=1, accents=2, gaps=1, examined=19
    )
    assert total([counts, counts]).runs == 16
    assert total([]) == TextCounts()


def test_encoded_text_is_far_more_tokens_than_prose():
    encoded = base64.b64encode(random.Random(0).randbytes(3000))
    prose = b"the service answered with its version and nothing more " * 70
    assert GENERAL.text(count_text(encoded)) > 2 * GENERAL.text(count_text(prose))


@pytest.mark.parametrize(
    ("name", "fitted_to"), [*zip(RECORDINGS, RECORDINGS, strict=True), ("tight", "defaults")]
)
def test_each_recorded_call_is_close_to_the_truth(name, fitted_to):
    calibration = parsed(fitted_to).calibration
    errors = call_errors(name, calibration)
    sizes = [abs(error) for error in errors]
    assert median(sizes) <= 0.05
    assert quantiles(sizes, n=20)[-1] <= min(0.1, calibration.models[MODEL].estimator.error)
    assert min(errors) >= -0.1


def test_the_refused_call_is_estimated_over_the_room_that_it_had():
    flow = parsed("refused")
    (coder,) = (chain for chain in flow.chains if chain.agent == "coder")
    schemas = flow.calibration.tool_bytes["coder"]
    plan = Plan(Settings(), False, True, None, schemas, 29, 3000, True, next_call=True)
    weights = Weights(coder.history, flow.calibration.models[MODEL].estimator)
    assert 32768 - 8192 < weights.at_calls(replay(coder.history, plan), schemas)[-1] < 27000


def test_the_bill_tells_the_schemas_and_the_prices():
    calibration = parsed("defaults").calibration
    true = {request["agent"]: int(request["tool_bytes"]) for request in requests("defaults")}
    assert calibration.tool_bytes["assistant"] == pytest.approx(true["assistant"], rel=0.05)
    assert calibration.models[MODEL].prices == Prices(0.3, 1.2)
    assert calibration.models[MODEL].cache_hits == 0


def test_a_bare_history_tells_nothing():
    assert parse_flow(read(simple_chain("a"))[0]).calibration == Calibration()


def test_rows_with_no_usage_leave_the_general_estimate():
    calibration = calibrate(flow_of(*billed_runs(bill=lambda calls: Usage())))
    assert calibration.models["m"].estimator is None
    assert calibration.tool_bytes == {}


def test_single_exchanges_alone_tell_no_schemas_and_no_cut():
    for flow in map(parse_flow, read(EXPORT.read_bytes())):
        (fit,) = flow.calibration.models.values()
        assert (flow.calibration.tool_bytes, fit.cut_prompts, fit.prices) == ({}, False, None)
        assert fit.estimator.error >= 0.1


def test_one_models_factors_are_not_anothers():
    other = ModelName("custom", "other")
    dense = billed_runs(first=5, truth=DENSE, model=other, agent="coder")
    plain = billed_runs()
    calibration = calibrate(flow_of(*plain, *dense))
    assert worst_error(calibration, plain, GENERAL) < 0.01
    assert (
        worst_error(calibration, dense, DENSE, "other")
        < calibration.models["other"].estimator.error
        < 0.1
    )


def test_a_bill_for_each_turn_and_known_schemas_fit_too():
    chains = []
    for chain in billed_runs(truth=DENSE):
        tokens = Rerun(chain, Guess(Settings())).tokens(DENSE, 16700)
        bills = tuple(Bill(at, at, Usage(count), runs.MODEL) for at, count in enumerate(tokens))
        measured = replace(chain.measured, tool_bytes=16700)
        chains.append(
            replace(chain, log=structs.replace(chain.log, bills=bills), measured=measured)
        )
    calibration = calibrate(flow_of(*chains))
    assert calibration.tool_bytes == {}
    assert worst_error(calibration, chains, DENSE) < calibration.models["m"].estimator.error < 0.06


@pytest.mark.parametrize("window", [4096, 8192, 12000, 16384])
def test_prompts_that_the_server_cut_do_not_lower_the_estimate(window):
    chains = billed_runs(bill=lambda calls: Usage(sum(min(window, count) for count in calls)))
    calibration = calibrate(flow_of(*chains))
    assert calibration.models["m"].cut_prompts
    assert worst_error(calibration, chains, GENERAL) < 0.03


@pytest.mark.parametrize("window", [4096, 8192, 16384])
def test_a_recording_billed_as_ollama_would_keeps_its_estimate(window):
    flow, chains = parsed("defaults"), []
    estimator = flow.calibration.models[MODEL].estimator
    for chain in flow.chains:
        rerun = Rerun(
            chain, Guess(Settings() if chain.role == "agent" else DEFAULT_PRESET.assistant)
        )
        tokens = rerun.tokens(estimator, flow.calibration.tool_bytes[chain.agent])
        bills = tuple(
            structs.replace(b, usage=Usage(sum(min(window, n) for n in tokens[rerun.calls_of(b)])))
            for b in chain.log.bills
        )
        chains.append(replace(chain, log=structs.replace(chain.log, bills=bills)))
    exchanges = tuple(
        structs.replace(exchange, usage=Usage(min(window, exchange.usage.input)))
        for exchange in flow.log.exchanges
    )
    calibration = calibrate(replace(flow, chains=tuple(chains), log=FlowLog(exchanges)))
    assert calibration.models[MODEL].cut_prompts
    assert min(call_errors("defaults", calibration)) >= -0.1


def test_an_answer_that_was_billed_and_not_stored_is_left_out():
    twice = ran(random_history(9, 1, 1), Settings(), "coder", bill=lambda c: Usage(sum(c) + c[0]))
    reflection = Exchange("reflector", TextCounts(), TextCounts(), TextCounts())
    flow = replace(flow_of(*billed_runs(), twice), log=FlowLog((reflection,)))
    assert worst_error(calibrate(flow), flow.chains, GENERAL) < 0.01


def test_bills_that_scatter_give_a_wide_error():
    rng = random.Random(1)
    noisy = billed_runs(6, bill=lambda calls: Usage(int(sum(calls) * rng.uniform(0.85, 1.15))))
    assert calibrate(flow_of(*noisy)).models["m"].estimator.error > 0.1
    assert calibrate(flow_of(*billed_runs(6))).models["m"].estimator.error < 0.05


def test_cache_hits_are_a_share_of_what_could_be_cached():
    chains = []
    for chain in billed_runs():
        rerun = Rerun(chain, Guess(Settings()))
        could_be = cacheable(rerun.tokens(GENERAL, 16700), rerun.replay, 16700)
        bills = tuple(
            structs.replace(
                bill,
                usage=Usage(bill.usage.input, 0, int(0.6 * sum(could_be[rerun.calls_of(bill)]))),
            )
            for bill in chain.log.bills
        )
        chains.append(replace(chain, log=structs.replace(chain.log, bills=bills)))
    assert calibrate(flow_of(*chains)).models["m"].cache_hits == pytest.approx(0.6, abs=0.01)
    assert calibrate(flow_of(*billed_runs())).models["m"].cache_hits is None


def test_cached_tokens_get_their_own_prices():
    def usage(fresh, read, written):
        dollars = (3 * fresh + 0.3 * read + 3.75 * written) / 1e6
        return Usage(fresh + read + written, 100, read, written, dollars, 0.0015)

    usages = [usage(900, 0, 0), usage(10, 8000, 500), usage(50, 100, 4000), Usage(500, 10)]
    assert prices_of(usages) == Prices(3, 15, 0.3, 3.75)
    assert prices_of([Usage(500, 10)]) is None


def test_a_huge_flow_is_sampled(monkeypatch):
    (chain,) = billed_runs(1)
    replayed = []

    def counted(history, plan):
        replayed.append(len(history.turns))
        return replay(history, plan)

    monkeypatch.setattr("summarizer.inference.settings_used.recorded_summaries.replay", counted)
    assert calibrate(flow_of(*[chain] * 1000)).models["m"].estimator
    assert sum(replayed) < 5000


def test_single_exchanges_with_the_fewer_counts_of_format_2_still_fit():
    def as_stored(item):
        kept = {n: structs.astuple(getattr(item, n))[:9] for n in ("system", "prompt", "answer")}
        return structs.replace(item, **{name: TextCounts(*its) for name, its in kept.items()})

    flow = parsed("defaults")
    calibration = calibrate(replace(flow, log=FlowLog(tuple(map(as_stored, flow.log.exchanges)))))
    misses = [*map(abs, call_errors("defaults", calibration))]
    assert quantiles(misses, n=20)[-1] < calibration.models[MODEL].estimator.error < 0.1
