"""Finds the settings that make no difference on a flow."""

from summarizer.analysis.analysis import Analysis
from summarizer.analysis.chain_result import ChainResult
from summarizer.engine.comparing import UNBOUNDED
from summarizer.pentagi.settings import ROLES, Setting, variables_of

_LOWERED_TO_FIT = ("last_sec_bytes", "max_qa_bytes", "keep_qa_sections")


def idle_variables(analysis: Analysis) -> set[str]:
    """Find those that change no call when raised or switched, and are not nearly reached."""
    idle = set()
    for role in ROLES:
        chains = [
            result for result in analysis.chains if result.chain.role == role and result.calls
        ]
        for variable in variables_of(role):
            if all(_is_idle(variable.setting, result) for result in chains):
                idle.add(variable.name)
    return idle


def _is_idle(setting: Setting, result: ChainResult) -> bool:
    limit, settings = result.replay.compared[setting.field], result.setup.plan.settings
    if settings and setting.field in _LOWERED_TO_FIT:
        half = max(1, getattr(settings, setting.field) // 2)
        if half < limit.least:  # half the value would act, so it is one to move
            return False
    return limit.most == UNBOUNDED and not (setting.is_switch and limit.least)
