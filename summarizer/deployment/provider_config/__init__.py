"""PentAGI's provider configuration, in YAML or JSON. It can hold keys: no message quotes it."""

from summarizer.deployment.provider_config.differences import Change, changes
from summarizer.deployment.provider_config.patching import patch
from summarizer.deployment.provider_config.reading import ProviderConfig, SlotConfig, read
from summarizer.deployment.provider_config.writing import write

__all__ = ["Change", "ProviderConfig", "SlotConfig", "changes", "patch", "read", "write"]
