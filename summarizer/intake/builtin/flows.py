"""Three flows, light to heavy, for an operator who has none.

They follow PentAGI's course: a generator plans a task, the primary agent hands each subtask to
specialists, a refiner plans again, and a reporter ends it. No result enters a chain with more than
16 KB. Larger ones are rare, and fit no small window.
"""

from dataclasses import replace

from summarizer.flows.recordings import FlowRecording
from summarizer.intake.builtin.chains import Result, Script, synthetic_chain
from summarizer.intake.builtin.exchanges import exchanges_of
from summarizer.pentagi.catalogue import AGENTS
from summarizer.record.run_log import Exchange, FlowLog

_TESTING = ("probe", "probe", "probe", "scan", "scan", "crawl", "audit", "browse", "logs", "search")
_WHOLE = 16_000  # about the largest terminal result that is not summarized

# Each agent's usual work, its closing tool, and the sizes of its requests and of its reports.
_HABITS = {
    "generator": (("recall", "search"), "subtask_list", (1500, 5000), (2000, 6000)),
    "primary_agent": (
        ("test", "test", "build", "set up", "advice"),
        "done",
        (400, 1500),
        (800, 4000),
    ),
    "pentester": ((*_TESTING, "recall", "advice"), "hack_result", (900, 3000), (1500, 6000)),
    "coder": (
        ("read", "write", "write", "probe", "search"),
        "code_result",
        (900, 3000),
        (800, 4000),
    ),
    "installer": (("install", "probe"), "maintenance_result", (600, 1500), (400, 1500)),
    "searcher": (("search", "browse"), "search_result", (500, 1500), (1000, 4000)),
    "memorist": (("recall",), "memorist_result", (500, 1500), (400, 2500)),
    "enricher": (("recall", "search"), "enricher_result", (1000, 4000), (500, 2500)),
    # These two are sent the results of the subtasks so far.
    "refiner": (("recall",), "subtask_patch", (6000, 24000), (500, 3000)),
    "reporter": ((), "report_result", (10000, 30000), (2000, 6000)),
    "assistant": ((*_TESTING, "read"), None, (60, 700), (600, 6000)),
}


def _script(agent: str, *turns: int, large: tuple[Result, ...] = ()) -> Script:
    tools, closing_tool, requests, reports = _HABITS[agent]
    task_id = None if AGENTS[agent].role == "assistant" else 1
    return Script(agent, task_id, turns, tools, closing_tool, large, requests, reports)


_LIGHT = (
    _script("generator", 1),
    _script("primary_agent", 2, 3),
    _script("pentester", 7, 10),
    _script("searcher", 3),
    _script("refiner", 1),
    _script("reporter", 1),
    _script("assistant", 2, 1, 4),
)
_TYPICAL = (
    _script("generator", 2),
    _script("primary_agent", 3, 2, 4, 3),
    _script(
        "pentester", 12, 22, 15, large=(Result(5, "crawl", 24_000), Result(28, "scan", 12_000))
    ),
    _script("coder", 11, large=(Result(6, "read", 12_000),)),
    _script("installer", 8, large=(Result(1, "install", 30_000),)),
    _script("searcher", 4, 3, large=(Result(1, "browse", 20_000),)),
    _script("memorist", 2, 3),
    _script("refiner", 2),
    _script("reporter", 1),
    _script("assistant", 3, 5, 1, 6, 2, 4, large=(Result(12, "crawl", 12_000),)),
)
_HEAVY_TESTING = (
    Result(9, "audit", 90_000),
    Result(30, "scan", _WHOLE),
    Result(44, "crawl", 40_000),
    Result(68, "audit", _WHOLE),
    Result(69, "crawl", 12_000),
    Result(90, "crawl", _WHOLE),
)
_HEAVY_CONVERSATION = (
    Result(6, "crawl", 36_000),
    Result(21, "scan", _WHOLE),
    Result(40, "audit", _WHOLE),
    Result(50, "read", _WHOLE),
)
_HEAVY = (
    _script("generator", 3),
    _script("primary_agent", 3, 4, 2, 5, 3, 2, 4, 3),
    _script("pentester", 16, 40, 9, 20, 12, large=_HEAVY_TESTING),
    _script("coder", 14, 12, large=(Result(10, "write", 12_000), Result(22, "read", _WHOLE))),
    _script("searcher", 4, 5, 3, large=(Result(6, "search", _WHOLE),)),
    _script("enricher", 2, 3),
    _script("refiner", 2),
    _script("reporter", 1),
    _script(
        "assistant", 3, 6, 1, 4, 12, 2, 1, 5, 3, 8, 1, 2, 6, 1, 3, 4, large=_HEAVY_CONVERSATION
    ),
)


def builtin_flow() -> FlowRecording:
    """Return the three flows as one, so that a page can open them."""
    thinking = tuple(script._replace(thinks=True) for script in _HEAVY)
    chains = []
    exchanges: list[Exchange] = []
    weights = (("light", _LIGHT, 100), ("typical", _TYPICAL, 200), ("heavy", thinking, 300))
    for weight, scripts, first_seed in weights:
        for seed, script in enumerate(scripts, first_seed):
            chain = synthetic_chain(script, seed)
            key = f"{script.agent.replace('_', ' ').capitalize()} ({weight})"
            chains.append(replace(chain, key=key, task_id=None))
            exchanges += exchanges_of(script, chain.history, seed)
    return FlowRecording("Built-in flows (synthetic)", chains, log=FlowLog(tuple(exchanges)))
