"""A whole deployment as named values and served models, which is how an installation is stored."""

from collections.abc import Mapping
from dataclasses import replace

from summarizer.deployment.applying import (
    CUSTOM_ENDPOINT,
    OLLAMA_ENDPOINT,
    apply,
)
from summarizer.deployment.changes import (
    UNKNOWN,
    Change,
    as_values,
    in_order,
    of_settings,
    spell_prices,
    spell_switch,
)
from summarizer.deployment.deployment import BLANK, Deployment
from summarizer.deployment.differences import describing, spell_release
from summarizer.deployment.models import exact_name, hosted_model, is_hosted
from summarizer.pentagi.catalogue import Model
from summarizer.pentagi.model_names import name_of


def values_of(deployment: Deployment) -> dict[str, str]:
    """Spell a deployment out. What the catalogue says is left to it, so that it stays current."""
    provider = deployment.provider
    changes = [
        *of_settings(deployment.settings),
        Change("pentagi", spell_release(deployment.release)),
        Change("prefix", provider.prefix or UNKNOWN),
        Change("reasoning", spell_switch(provider.reasoning)),
        Change("in_pages", spell_switch(provider.in_pages)),
        Change("config_path", UNKNOWN if provider.config_path is None else provider.config_path),
        Change("default_model", provider.default_model),
        Change("endpoint", OLLAMA_ENDPOINT if provider.is_ollama else CUSTOM_ENDPOINT),
        Change("server", provider.server or UNKNOWN),
    ]
    # An answer about every error is not kept, since it would also cover those yet to come.
    changes += [Change(f"refusal.{mark}", why) for mark, why in deployment.answers.items() if mark]
    if provider.named_slots is not None:
        changes.append(Change("named_slots", " ".join(sorted(provider.named_slots))))
    for name, slot in deployment.slots.items():
        model = slot.model
        changes.append(Change(f"model.{name}", exact_name(model)))
        changes.append(Change(f"max_tokens.{name}", str(slot.max_tokens)))
        if not is_hosted(model) or model != hosted_model(model.provider, name_of(model)):
            changes += [*describing(model), Change(f"price.{name}", spell_prices(model.prices))]
    return as_values(changes)


def deployment_of(values: Mapping[str, str], served: Mapping[str, Model]) -> Deployment:
    """Rebuild a deployment. With no values, it is a blank one that knows the served models."""
    blank = replace(BLANK, spare_models=served)
    if not values:
        return blank
    changes = in_order(Change(name, value) for name, value in values.items())
    return apply(blank, changes).as_installation()
