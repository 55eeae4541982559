"""The provider's YAML to deploy: the operator's own, patched, or a new one."""

from collections import Counter

from summarizer.analysis.analysis import Analysis
from summarizer.deployment import provider_config
from summarizer.deployment.deployment import Deployment, MaxTokens
from summarizer.deployment.differences import diff
from summarizer.deployment.files import BEDROCK
from summarizer.deployment.models import CUSTOM, is_hosted
from summarizer.deployment.provider_config import SlotConfig
from summarizer.deployment.servers import OLLAMA
from summarizer.errors import InputError
from summarizer.pentagi.catalogue import SLOTS
from summarizer.pentagi.model_names import name_of


def provider_of(deployment: Deployment) -> str:
    """Name the provider of most slots, or Bedrock, whose file is the most easily harmed."""
    providers = Counter(_provider_of_slot(deployment, slot) for slot in SLOTS)
    return BEDROCK if BEDROCK in providers else providers.most_common(1)[0][0]


def _provider_of_slot(deployment: Deployment, slot: str) -> str:
    model, provider = deployment.slots[slot].model, deployment.provider
    if is_hosted(model):
        return model.provider
    # Only a custom endpoint has a setting for reasoning, and Ollama's /v1 can be one.
    is_custom = provider.reasoning is not None and not provider.is_ollama
    return OLLAMA.key if model.server == OLLAMA.key and not is_custom else CUSTOM


def new_config(analysis: Analysis) -> bytes:
    """Write a file for a PentAGI that has none yet."""
    judged = analysis.scenario.deployment
    if provider_of(judged) == BEDROCK:
        raise InputError(
            "a new YAML would replace all of PentAGI's own for Bedrock, with its reasoning and "
            "temperature. Have a copy of that file patched, or set max_tokens in PentAGI's pages"
        )
    slots = {slot: _new_slot(analysis, slot) for slot in SLOTS}
    comments = [f"PentAGI provider configuration from Chaintune, for {analysis.target}."]
    return provider_config.write(slots, comments, provider=provider_of(judged)).encode()


def _new_slot(analysis: Analysis, slot: str) -> SlotConfig:
    """Describe a slot. Where flows ran on several models, naming one would move the others."""
    scenario = analysis.scenario
    model, max_tokens = scenario.deployment.model_of(slot), scenario.deployment.max_tokens_of(slot)
    labels = {scenario.deployment_of(flow).slots[slot].model.label for flow in analysis.flows}
    if len(labels) > 1:
        return SlotConfig("", max_tokens, None)
    return SlotConfig(name_of(model), max_tokens, model.prices)


def patched_config(own: bytes, installed: Deployment, judged: Deployment) -> bytes:
    """Change the operator's file so that it gives the judged deployment, whatever it gives now."""
    stated = provider_config.read(own).slots
    changed = {(row.kind, slot) for row in diff(installed, judged) for slot in row.slots}
    max_tokens, models, prices = {}, {}, {}
    for slot in SLOTS:
        config, model = stated.get(slot), judged.model_of(slot)
        name = name_of(model)
        has_other_model = config.model != name if config and config.model else False
        if name and (has_other_model or ("model", slot) in changed):
            models[slot] = name
        if slot in models or ("price", slot) in changed:
            prices[slot] = model.prices
        # A slot that is added has to state its max_tokens, or some releases would send none.
        is_added = not config and slot in prices
        if is_added or _sent_with(config, judged, slot) != judged.max_tokens_of(slot):
            max_tokens[slot] = judged.max_tokens_of(slot)
    provider = provider_of(judged)
    return provider_config.patch(own, max_tokens, models=models, prices=prices, provider=provider)


def _sent_with(config: SlotConfig | None, judged: Deployment, slot: str) -> int | None:
    """Return the max_tokens that the judged PentAGI would send if it read this slot of a file."""
    stated: MaxTokens = (config.max_tokens or "none") if config else "default"
    return judged.sent_for(slot, stated)
