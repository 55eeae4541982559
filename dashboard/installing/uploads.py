"""The operator's .env and YAML. They hold API keys, and are only ever read in memory."""

import re
from typing import TypeAlias

from django.core.files.uploadedfile import UploadedFile

from summarizer import limits, units
from summarizer.deployment import envfile, provider_config
from summarizer.errors import InputError, located

Upload: TypeAlias = "UploadedFile[bytes]"
_NAMED_AS_OWN = re.compile(r"(^|\.)env(\.(?!json|sql|csv|gz)\w+)?$|\.ya?ml$", re.IGNORECASE)


def is_named_as_own_file(file: Upload) -> bool:
    return _NAMED_AS_OWN.search(file.name or "") is not None


def is_own_file(file: Upload) -> bool:
    try:
        read_either(file)
    except InputError:
        return False
    return True


def read_either(
    file: Upload, *, may_be_bare: bool = False
) -> tuple[bytes, envfile.EnvFile | provider_config.ProviderConfig]:
    """Read a .env or a YAML, by what is in it.

    The name only chooses the message for a file that is neither.
    A bare .env has no setting and no provider, so it tells nothing, but it can be patched.
    """
    file.seek(0)
    # One byte past the limit is enough for a reader to refuse it.
    most = max(limits.ENV_FILE.most, limits.PROVIDER_CONFIG.most)
    name, data = units.one_line(file.name or "", 60), file.read(most + 1)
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
