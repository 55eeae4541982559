"""The synthetic flow that "Load a sample" opens. The benchmark uses its scripts too."""

from summarizer.flows.recordings import FlowRecording
from summarizer.intake.builtin.chains import Result, Script, synthetic_chain

WINDOW = 32768  # usual for a model that operators serve themselves

_TESTING = ("scan", "crawl", "browse", "logs", "search", "recall")
SCRIPTS = (
    Script("primary_agent", 1, (5, 6, 4, 7, 5, 6, 4, 5), ("test", "build", "recall"), "done"),
    Script(
        "pentester", 1, (26, 34, 24), _TESTING, "hack_result", (Result(45, "whole log", 80_000),)
    ),
    Script("pentester", 2, (30, 19), _TESTING, "hack_result"),
    Script("coder", 1, (16, 18), ("read", "install", "search"), "code_result"),
    Script("searcher", 1, (6, 5, 8, 6), ("search", "browse"), "search_result"),
    Script("installer", 1, (17,), ("install", "recall"), "maintenance_result"),
    Script("assistant", None, (3, 5, 2, 5, 3, 6, 1, 4, 5, 3, 5, 4), _TESTING, None),
)


def sample_flow() -> FlowRecording:
    chains = [synthetic_chain(script, seed) for seed, script in enumerate(SCRIPTS)]
    return FlowRecording("Sample: review of a lab (synthetic)", chains)
