"""Settings that make no difference on a flow."""

from collections.abc import Iterator
from dataclasses import replace

from summarizer.analysis.findings.finding import Finding
from summarizer.analysis.measures import ChainResult, FlowResult
from summarizer.engine.chain import LiveChain
from summarizer.engine.replay import Plan, replay
from summarizer.engine.summaries import Step
from summarizer.limits import NUMBER
from summarizer.settings import ROLES, Variable, variables_of, with_value


def idle_settings(result: FlowResult) -> Iterator[Finding]:
    for role in ROLES:
        chains = [each for each in result.worst_first if each.chain.role == role and each.calls]
        idle = [each.name for each in variables_of(role) if chains and _is_idle(each, chains)]
        if idle:
            yield Finding(
                "note",
                f"Some {role} settings make no difference on this flow",
                chains[0].chain,
                chains[0].worst_call,
                f"Raising or switching any one of these changes no call: {', '.join(idle)}.",
                "Only a lower limit, or a longer flow, would bring them into play.",
            )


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
        if value and not any(summary.owner in steps for summary in result.replay.summaries):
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
