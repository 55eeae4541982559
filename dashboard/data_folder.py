"""Where the database and the secret key live. Chains hold secrets, so only the owner reads them."""

import errno
import os
import secrets
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_data_dir

PATH = Path(os.environ.get("CHAINTUNE_DATA_DIR") or user_data_dir("chaintune")).expanduser()
DATABASE = PATH / "chaintune.sqlite3"
_KEY_FILE = PATH / "secret-key"


def prepare() -> None:
    """Create the data folder, and make its files private.

    A folder that is there already may serve others too, so its own mode stays.
    """
    os.umask(0o077)
    PATH.mkdir(parents=True, exist_ok=True)
    for path in (_KEY_FILE, DATABASE, Path(f"{DATABASE}-wal"), Path(f"{DATABASE}-shm")):
        with suppress(FileNotFoundError):
            if path.stat().st_mode & 0o077:  # as after a restore from a backup
                path.chmod(0o600)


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
