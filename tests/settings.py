import atexit
import os
import shutil
import tempfile

# Before the settings load, so that no test can touch the developer's own data.
os.environ["CHAINTUNE_DATA_DIR"] = tempfile.mkdtemp(prefix="chaintune-tests-")
os.environ.pop("CHAINTUNE_PUBLIC_URL", None)
atexit.register(shutil.rmtree, os.environ["CHAINTUNE_DATA_DIR"], ignore_errors=True)

from dashboard.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # each test client would list all the static files again
