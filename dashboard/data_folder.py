"""Where the database and the secret key live. Chains hold secrets, so only the owner gets in."""

import os
import secrets
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_data_dir

PATH = Path(os.environ.get("CHAINTUNE_DATA_DIR") or user_data_dir("chaintune")).expanduser()


def prepare() -> None:
    os.umask(0o077)
    PATH.mkdir(parents=True, exist_ok=True)
    PATH.chmod(0o700)


@cache
def secret_key() -> str:
    path = PATH / "secret-key"
    if not path.exists():
        # A link appears whole or not at all, so servers that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=PATH) as new, suppress(FileExistsError):
            new.write(secrets.token_urlsafe(50))
            new.flush()
            os.link(new.name, path)
    return path.read_text()
