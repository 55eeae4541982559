"""Django's settings. docs/deployment.md lists the environment variables that change them."""

from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from csp.constants import NONE, SELF, UNSAFE_INLINE
from django.utils.functional import lazy

from dashboard import data_folder

django_stubs_ext.monkeypatch()  # lets annotations subscript Django's classes
env = environ.Env()

# A wheel has templates/ and static/ inside the package, where Django finds them by itself.
_PACKAGE = Path(__file__).resolve().parent
_CHECKOUT = [] if (_PACKAGE / "templates").is_dir() else [_PACKAGE.parent]

DEBUG = False
# Lazy, so that commands which need no database touch no file.
SECRET_KEY = env.str("CHAINTUNE_SECRET_KEY", "") or lazy(data_folder.secret_key, str)()

# The address of a proxy in front. `serve` also turns the login on for any address but loopback.
PUBLIC_URL = env.str("CHAINTUNE_PUBLIC_URL", "").rstrip("/")
LOGIN_REQUIRED = bool(PUBLIC_URL)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
# Cookies are shared between the ports of one host, and PentAGI may run on another.
SESSION_COOKIE_NAME = "chaintune_session"
CSRF_COOKIE_NAME = "chaintune_csrf"
CSRF_FAILURE_VIEW = "dashboard.web.errors.refuse_forgery"
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        # Plotly writes inline styles, and draws a saved chart through blob: and data: images.
        "style-src": [SELF, UNSAFE_INLINE],
        "img-src": [SELF, "blob:", "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

INSTALLED_APPS = [
    "dashboard",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "template_partials",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.views.decorators.cache.never_cache",  # pages hold the text of chains
    "dashboard.web.middleware.FaultsMiddleware",
    "dashboard.web.middleware.LimitsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "dashboard.web.access.LoginMiddleware",
]
ROOT_URLCONF = "dashboard.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [root / "templates" for root in _CHECKOUT],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "dashboard.templatetags.formats",
                "django.templatetags.static",
                "template_partials.templatetags.partials",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "dashboard.web.upload_handler.NamelessFileHandler",
]
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 11_000  # a tick for each of 10,000 flows; views state their limits

STATIC_URL = "/static/"
STATICFILES_DIRS = [
    ("plotly", str(files("plotly") / "package_data")),
    *(root / "static" for root in _CHECKOUT),
]
WHITENOISE_USE_FINDERS = True

if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db_url("DATABASE_URL")}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": data_folder.DATABASE,
        }
    }
DATABASES["default"] |= {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["OPTIONS"] = {
        # A writer takes its lock up front and waits its turn; upgrading a read lock fails at once.
        "transaction_mode": "IMMEDIATE",
        "timeout": 120,
        # A cached statement keeps its last values: a whole message, for each of the threads.
        "cached_statements": 0,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# How long a database or a running flow may be out of sight before an alert says so.
BLIND_SECONDS = env.int("CHAINTUNE_BLIND_SECONDS", 180)

USE_I18N = False
TIME_ZONE = "UTC"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        # These would quote the alerts' URL.
        **{name: {"level": 100} for name in ("apprise", "urllib3")},
        "waitress.queue": {"level": "ERROR"},
    },
}
