"""Settings that make no difference on a flow."""

from dataclasses import replace

from summarizer.analysis.analysis import Analysis
from summarizer.analysis.chain_result import ChainResult
from summarizer.engine.chain import LiveChain
from summarizer.engine.replay import Plan, replay
from summarizer.engine.summaries import Step
from summarizer.limits import NUMBER
from summarizer.settings import ROLES, Variable, variables_of, with_value


def idle_variables(analysis: Analysis) -> set[str]:
    """Those that change no call when they are raised or switched."""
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
        has_acted = any(summary.owner in steps for summary in result.replay.summaries)
        if not has_acted and (value or field == "sum_human_in_qa"):
            continue
        other = not value if variable.setting.is_switch else NUMBER.most
        changed = replace(plan, settings=with_value(plan.settings, field, other))
        if _differs(result, changed):
            return False
    return True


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
