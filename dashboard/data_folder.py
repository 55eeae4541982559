"""Where the database and the secret key live. Chains hold secrets, so only the owner gets in."""

import errno
import os
import secrets
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_data_dir

PATH = Path(os.environ.get("CHAINTUNE_DATA_DIR") or user_data_dir("chaintune")).expanduser()
_KEY_FILE = PATH / "secret-key"


def prepare() -> None:
    os.umask(0o077)
    PATH.mkdir(parents=True, exist_ok=True)
    PATH.chmod(0o700)


def stored_key() -> str:
    return _KEY_FILE.read_text() if _KEY_FILE.exists() else ""


@cache
def secret_key() -> str:
    if not _KEY_FILE.exists():
        # A link appears whole or not at all, so servers that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=PATH) as new, suppress(FileExistsError):
            new.write(secrets.token_urlsafe(50))
            new.flush()
            os.fsync(new.fileno())
            os.link(new.name, _KEY_FILE)
    if not (key := stored_key()):
        raise OSError(errno.EINVAL, "its secret-key file is empty; restore it or delete it")
    return key
