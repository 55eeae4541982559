"""Learns from a flow's own record what a replay would otherwise have to assume."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import TypeVar

from summarizer.engine.comparing import UNBOUNDED
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.inference.prices import prices_of
from summarizer.inference.samples import Rerun, exchange_sample, summary_text
from summarizer.inference.settings_used.likeliest import likeliest
from summarizer.inference.settings_used.recorded_summaries import has_record
from summarizer.inference.settings_used.search import SettingsSearch
from summarizer.pentagi.catalogue import AGENTS
from summarizer.pentagi.settings import ROLES, Preset, Role, variables_of
from summarizer.record.run_log import Bill, Exchange, Usage, total_usage
from summarizer.tokens.calibration import Calibration, ModelFit
from summarizer.tokens.calls import cacheable
from summarizer.tokens.estimator import GENERAL, Estimator
from summarizer.tokens.fitting import Fit, Sample
from summarizer.tokens.screening import fit_honest_bills

_TURNS_RERUN = 3000
_MOST_SAMPLES = 120  # for one model, of bills and of single exchanges each
_MOST_MODELS = 30
_TEMPLATES = (
    ModelFit(reasoning=False),
    ModelFit(reasoning=True, earlier_reasoning=False),
    ModelFit(reasoning=True, earlier_reasoning=True),
)
_DECISIVE = 1.0  # a smaller difference in misfit tells nothing
_Item = TypeVar("_Item")


@dataclass
class _Account:
    """All that one model billed in the flow."""

    usages: list[Usage] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)
    # For each of _TEMPLATES, what the bills would have paid for.
    samples: tuple[list[Sample], ...] = field(default_factory=lambda: ([], [], []))
    bills: dict[Rerun, list[Bill]] = field(default_factory=lambda: defaultdict(list))


def calibrate(flow: ParsedFlow) -> Calibration:
    """Find the settings that a flow ran with, and fit tokens and prices to its bills.

    Of a huge flow it takes a sample, so that the work is bounded.
    """
    if not has_record(flow):
        return Calibration()
    searches = {role: SettingsSearch(flow.chains, role) for role in ROLES}
    summaries = summary_text(flow.log)
    reflections = sum(exchange.kind == "reflector" for exchange in flow.log.exchanges)
    models = {}
    tool_bytes: dict[str, int] = {}
    # The busiest model comes last, so it has the last word on an agent's schemas.
    for name, account in _accounts(flow, searches)[-_MOST_MODELS:]:
        # Those with fewer counts would skew the rates, so they serve only where nothing else does.
        examined = [exchange for exchange in account.exchanges if not exchange.prompt.unexamined]
        telling = examined if examined or account.samples[0] else account.exchanges
        exchanges = [*map(exchange_sample, _spread(telling))]
        told, samples = _reasoning([[*_spread(guess), *exchanges] for guess in account.samples])
        fit, is_cut = fit_honest_bills(samples, reflections)
        estimator = fit.estimator(summaries) if fit.samples else None
        tool_bytes |= fit.tool_bytes()
        hits = None if is_cut else _cache_hits(account, estimator or GENERAL, tool_bytes, told)
        prices = prices_of(_spread(account.usages))
        models[name] = ModelFit(
            estimator, prices, hits, is_cut, told.reasoning, told.earlier_reasoning
        )
    guard_acted = any(search.closest.guard_window for search in searches.values())
    return Calibration(models, tool_bytes, *_as_it_ran(searches), guard_acted=guard_acted)


def schemas_of(chain: ParsedChain, billed: Mapping[str, int]) -> int:
    if chain.measured.tool_bytes is not None:
        return chain.measured.tool_bytes
    return billed.get(chain.agent, AGENTS[chain.agent].tool_bytes)


def model_of(bill: Bill, chain: ParsedChain) -> str:
    return bill.model.name or chain.log.model.name


def _reasoning(accounts: Sequence[list[Sample]]) -> tuple[ModelFit, list[Sample]]:
    """Find whose reasoning the server counted, by which of three guesses fits the bills best.

    Return that finding, and the samples of the best guess.
    """
    if accounts[0] == accounts[1] == accounts[2]:
        return ModelFit(), accounts[0]
    none, section, every = misfits = [Fit(guess).misfit for guess in accounts]
    is_sent = min(section, every) < none
    told = ModelFit(
        # Where the bills cannot tell, the factors still go with the likelier account.
        reasoning=is_sent if is_sent or none + _DECISIVE < min(section, every) else None,
        earlier_reasoning=every < section
        if is_sent and (every < section or section + _DECISIVE < every)
        else None,
    )
    return told, accounts[misfits.index(min(misfits))]


def _as_it_ran(
    searches: Mapping[Role, SettingsSearch],
) -> tuple[dict[str, int] | None, dict[str, tuple[int, int]]]:
    if not all(search.is_explained for search in searches.values()):
        return None, {}
    trials = {role: likeliest(search) for role, search in searches.items()}
    spans = {}
    for role, search in searches.items():
        compared = [record.replay(trials[role]).compared for record in search.records]
        for variable in variables_of(role):
            limits = [ranges[variable.setting.field] for ranges in compared]
            least = max((limit.least for limit in limits), default=0)
            spans[variable.name] = least, min((limit.most for limit in limits), default=UNBOUNDED)
    return Preset(trials["agent"].settings, trials["assistant"].settings).values(), spans


def _accounts(
    flow: ParsedFlow, searches: Mapping[Role, SettingsSearch]
) -> list[tuple[str, _Account]]:
    accounts: dict[str, _Account] = defaultdict(_Account)
    for exchange in flow.log.exchanges:
        if exchange.usage.input:
            accounts[exchange.model.name].usages.append(exchange.usage)
            if not exchange.prompt.images:
                accounts[exchange.model.name].exchanges.append(exchange)
    for chain in flow.chains:
        for bill in chain.log.bills:
            accounts[model_of(bill, chain)].usages.append(bill.usage)
    summaries = summary_text(flow.log)
    for chain in _chains_to_rerun(flow.chains):
        rerun = Rerun(chain, searches[chain.role].closest)
        reaches = [*map(rerun.reach, _TEMPLATES)]
        samples = {reach: [*rerun.samples(summaries, reach)] for reach in set(reaches)}
        for at, reach in enumerate(reaches):
            for bill, sample in samples[reach]:
                accounts[model_of(bill, chain)].samples[at].append(sample)
        for bill in rerun.sound_bills:
            accounts[model_of(bill, chain)].bills[rerun].append(bill)
    return sorted(accounts.items(), key=lambda pair: len(pair[1].usages))


def _chains_to_rerun(chains: Sequence[ParsedChain]) -> Iterator[ParsedChain]:
    """Yield one chain of each agent and model, then a second of each, while there is room."""
    seen: dict[tuple[str, str], int] = defaultdict(int)
    ranked = []
    for chain in chains:
        if chain.log.bills and chain.history.calls:
            seen[chain.agent, chain.log.model.name] += 1
            ranked.append((seen[chain.agent, chain.log.model.name], chain))
    room = _TURNS_RERUN
    for _, chain in sorted(ranked, key=lambda pair: pair[0]):
        if (work := len(chain.history.turns) + 10) <= room:
            room -= work
            yield chain


def _spread(items: Sequence[_Item]) -> Sequence[_Item]:
    """Thin the items out evenly, to at most the number that a fit takes."""
    return items[:: ceil(len(items) / _MOST_SAMPLES) or 1]


def _cache_hits(
    account: _Account, estimator: Estimator, tool_bytes: Mapping[str, int], told: ModelFit
) -> float | None:
    """Return the share of cacheable tokens that were billed as cached, if the bills tell."""
    billed = total_usage(account.usages)
    # Rows with no cost either may come from a release that had no cache columns.
    if not (billed.cache_read or billed.cache_write or billed.input_dollars):
        return None
    read, could_be = 0, 0.0
    for rerun, bills in account.bills.items():
        schemas = schemas_of(rerun.chain, tool_bytes)
        tokens = cacheable(
            rerun.tokens(estimator, schemas, rerun.reach(told)), rerun.replay, schemas
        )
        read += sum(bill.usage.cache_read for bill in bills)
        could_be += sum(sum(tokens[rerun.calls_of(bill)]) for bill in bills)
    return round(min(1, read / could_be), 3) if could_be else None
