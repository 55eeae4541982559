"""Synthetic flows, the same every time: the sample, and those that stand in for an operator's."""

from summarizer.intake.builtin.flows import builtin_flow
from summarizer.intake.builtin.sample import sample_flow

__all__ = ["builtin_flow", "sample_flow"]
