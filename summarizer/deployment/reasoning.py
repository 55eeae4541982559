"""Whether PentAGI sends a model its earlier reasoning, and how that is known."""

from typing import NamedTuple

from summarizer.pentagi import catalogue
from summarizer.pentagi.releases import Release
from summarizer.tokens.calibration import ModelFit


class SentBack(NamedTuple):
    is_sent: bool = False
    source: str = "PentAGI's default"
    keeps_earlier: bool | None = None  # the server counts that of earlier requests too


def sent_back(provider: str, release: Release, setting: bool | None, fit: ModelFit) -> SentBack:
    """Decide whether a model is sent its earlier reasoning, and say how that is known.

    `setting` is LLM_SERVER_PRESERVE_REASONING, which only a custom endpoint heeds.
    """
    is_custom = provider not in (*catalogue.PROVIDERS, "ollama")
    if provider in release.returns_reasoning:
        return SentBack(True, f"as PentAGI does for {provider}", fit.earlier_reasoning)
    if is_custom and setting is not None:
        return SentBack(setting, "your setting", fit.earlier_reasoning)
    if fit.reasoning is not None:
        return SentBack(fit.reasoning, "by the bill", fit.earlier_reasoning)
    return SentBack() if is_custom else SentBack(False, "assumed")
