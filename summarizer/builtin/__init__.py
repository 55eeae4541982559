"""Synthetic flows, the same every time: the sample, and those that stand in for an operator's."""

from summarizer.builtin.flows import builtin_flows
from summarizer.builtin.sample import sample_flow

__all__ = ["builtin_flows", "sample_flow"]
