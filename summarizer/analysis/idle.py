"""Settings that make no difference on a flow."""

from dataclasses import replace

from summarizer.analysis.analysis import Analysis
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.memo import remembered
from summarizer.chains.history import History
from summarizer.engine.chain import LiveChain
from summarizer.engine.replay import Plan, replay
from summarizer.engine.summaries import Step
from summarizer.limits import NUMBER
from summarizer.settings import ROLES, Variable, variables_of, with_value


def idle_variables(analysis: Analysis) -> set[str]:
    """Those that change no call when they are raised or switched, and are not nearly reached."""
    idle = set()
    for role in ROLES:
        chains = [each for each in analysis.worst_first if each.chain.role == role and each.calls]
        idle |= {each.name for each in variables_of(role) if chains and _is_idle(each, chains)}
    return idle


def _is_idle(variable: Variable, chains: list[ChainResult]) -> bool:
    """Replays only the chains where the setting could have acted, and stops at a difference."""
    field = variable.setting.field
    steps = {
        "preserve_last": (Step.OVERSIZED, Step.RECENT),
        "last_sec_bytes": (Step.RECENT,),
        "max_bp_bytes": (Step.OVERSIZED,),
        "keep_qa_sections": (Step.OLDER, Step.MERGE),
    }.get(field, (Step.MERGE,))
    for result in chains:
        plan = result.setup.plan
        if plan.settings is None:
            continue
        value = getattr(plan.settings, field)
        if _is_near(result, field, value):
            return False
        has_acted = any(summary.owner in steps for summary in result.replay.summaries)
        if not has_acted and (value or field == "sum_human_in_qa"):
            continue
        other = not value if variable.setting.is_switch else NUMBER.most
        changed = replace(plan, settings=with_value(plan.settings, field, other))
        if _differs(result, changed):
            return False
    return True


def _is_near(result: ChainResult, field: str, value: int) -> bool:
    """Half the value would act on this chain, so it is one to move."""
    history, plan = result.chain.history, result.setup.plan
    has_older = len(history.sections) > 1
    match field:
        case "last_sec_bytes":
            return value < 2 * remembered(history, field, lambda: _widest_section(history))
        case "max_qa_bytes":
            return has_older and value < 2 * max(result.replay.sizes)
        case "keep_qa_sections":
            return not plan.restore and 1 < value < 2 * len(history.sections) - 1
    return False


def _widest_section(history: History) -> int:
    return max(
        each.header.size + sum(turn.size for turn in each.turns) for each in history.sections
    )


class _DiffersError(Exception):
    pass


def _differs(result: ChainResult, plan: Plan) -> bool:
    sizes = result.replay.sizes

    def compare(chain: LiveChain) -> None:
        if chain.size != sizes[chain.calls]:
            raise _DiffersError

    try:
        replay(result.chain.history, plan, watch=compare)
    except _DiffersError:
        return True
    return False
