"""Hosted models and the operator's own: telling them apart, naming them, and what each brings."""

from dataclasses import replace

from summarizer import units
from summarizer.deployment import servers
from summarizer.pentagi import catalogue
from summarizer.pentagi.catalogue import Model, Prices
from summarizer.pentagi.model_names import behind_a_router, name_of, namesakes_input_limit

CUSTOM = "custom"  # the provider of every model that the operator serves
# A name alone can be either kind, so a change may say which it means.
OWN, HOSTED = "own/", "hosted/"
UNNAMED = Model("")


def is_hosted(model: Model) -> bool:
    return model.provider in catalogue.PROVIDERS


def hosted_model(provider: str, name: str) -> Model:
    """Return a built-in provider's model. One that the catalogue lacks has no window."""
    return catalogue.MODELS.get(f"{provider}/{name}") or Model(name, provider=provider)


def moved_to_own_server(model: Model, server: str | None) -> Model:
    """Return a model of the same name on the operator's server, whose window is not known."""
    return Model(name_of(model), prices=model.prices, server=server)


def exact_name(model: Model) -> str:
    """Spell a model so that no other can be meant."""
    if is_hosted(model):
        return f"{HOSTED}{model.provider}/{name_of(model)}"
    return OWN + model.label


def with_known_limits(model: Model, prefix: str) -> Model:
    """Add what follows from a model's name, where its own fields do not say.

    A router such as LiteLLM serves a provider's model with its window and prices, although
    PentAGI knows neither. `prefix` is what PentAGI puts before the name for that router.
    """
    if model.provider == "bedrock" and model.prices:  # PentAGI does not turn on its cache
        model = replace(model, prices=Prices(model.prices.input, model.prices.output))
    if model.is_listed:
        return model
    model = replace(model, input_limit=model.input_limit or namesakes_input_limit(model.label))
    routed = behind_a_router(f"{prefix}/{model.label}" if prefix else model.label)
    is_local_server = model.server not in (None, servers.STRICTEST.key)
    if not routed or is_local_server:
        return model
    # On a server that the operator has described, "deepseek/…" may be a download of that name.
    may_be_a_namesake = model.server and not prefix and routed.label == model.label
    window = model.window or (None if may_be_a_namesake else routed.window)
    return replace(model, window=window, prices=model.prices or routed.prices)


def window_label(window: int, guard: bool) -> str:
    return f"{units.window(window)}, {'with' if guard else 'no'} guard"
