"""The provider's YAML to deploy: the operator's own, patched, or a new one."""

from summarizer.advice.max_tokens import servings_by_slot
from summarizer.analysis.analysis import Analysis
from summarizer.deployment import provider_config, servers
from summarizer.deployment.lineup import CUSTOM
from summarizer.deployment.provider_config import SlotConfig
from summarizer.deployment.serving import Serving
from summarizer.errors import InputError
from summarizer.pentagi.catalogue import SLOTS, Model
from summarizer.pentagi.model_names import is_same_model, name_of

BEDROCK = "bedrock"


def provider_of(analysis: Analysis) -> str:
    """PentAGI's name for what serves these flows. Bedrock's file is the most easily harmed."""

    def name(serving: Serving) -> str:
        if serving.model.provider not in (CUSTOM, ""):
            return serving.model.provider
        # Only a custom endpoint has this setting, and Ollama's /v1 can be one.
        lineups = analysis.scenario.lineup, analysis.scenario.installation.lineup
        is_custom = any(each.reasoning is not None for each in lineups)
        is_custom = is_custom or CUSTOM in {c.chain.log.model.provider for c in analysis.chains}
        return "ollama" if serving.server is servers.OLLAMA and not is_custom else CUSTOM

    names = [name(serving) for serving in servings_by_slot(analysis).values()]
    return BEDROCK if BEDROCK in names else max(names, key=names.count)


def deployed_max_tokens(analysis: Analysis) -> dict[str, int]:
    """Of every slot, as judged. One that a file left out would get PentAGI's default."""
    servings = servings_by_slot(analysis)
    return {slot: servings[slot].max_tokens or servings[slot].default_max_tokens for slot in SLOTS}


def new_config(analysis: Analysis) -> bytes:
    """For a PentAGI that has no file yet."""
    if provider_of(analysis) == BEDROCK:
        raise InputError(
            "a new YAML would replace all of PentAGI's own for Bedrock, with its reasoning and "
            "temperature. Have a copy of that file patched, or set max_tokens in PentAGI's pages"
        )
    servings, max_tokens = servings_by_slot(analysis), deployed_max_tokens(analysis)
    slots = {slot: _slot(analysis, slot, servings[slot].model, n) for slot, n in max_tokens.items()}
    comments = [f"PentAGI provider configuration from Chaintune, for {analysis.target}."]
    return provider_config.write(slots, comments, provider=provider_of(analysis)).encode()


def serves(own: bytes, analysis: Analysis) -> bool:
    """Whether that file's models are those that were judged."""
    slots = provider_config.read(own).slots
    judged = (
        (slots.get(slot), its.worst.requests.serving) for slot, its in analysis.by_slot.items()
    )
    names = ((config.model, name_of(serving.model)) for config, serving in judged if config)
    return all(is_same_model(one, other) for one, other in names if one and other)


def _slot(analysis: Analysis, slot: str, model: Model, max_tokens: int) -> SlotConfig:
    """Where the flows ran on several models, naming one would make a line-up that nobody judged."""
    its = analysis.by_slot.get(slot, analysis)
    is_chosen = analysis.scenario.lineup.choice or analysis.scenario.lineup.slot(slot).model
    if is_chosen or all(each.requests.serving.model.label == model.label for each in its.series):
        return SlotConfig(name_of(model), max_tokens, model.prices)
    return SlotConfig("", max_tokens, None)
