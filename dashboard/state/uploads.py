"""The operator's .env and YAML. They hold API keys, and are only ever read in memory."""

from django.core.files.uploadedfile import UploadedFile

from summarizer import units
from summarizer.deployment import envfile, provider_config
from summarizer.errors import InputError, located


def read_either(
    file: "UploadedFile[bytes]", *, may_be_bare: bool = False
) -> tuple[bytes, envfile.EnvFile | provider_config.ProviderConfig]:
    """By what is in it. The name only chooses the message for a file that is neither.

    A bare .env has no setting and no provider, so it tells nothing, but it can be patched.
    """
    name, data = units.one_line(file.name or "", 60), file.read()
    with located(name):
        try:
            return data, provider_config.read(data)
        except InputError as error:
            as_config = error
        is_named_so = name.lower().endswith((".yml", ".yaml", ".json"))
        try:
            found = envfile.read(data)
        except InputError:
            if is_named_so and not envfile.describes_container(data):
                raise as_config from None
            raise
        if not (found.found or found.names_providers) and (is_named_so or not may_be_bare):
            raise as_config if is_named_so else InputError("\n".join(found.warnings))
        return data, found
