import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from summarizer.errors import InputError
from summarizer.tokens import tokenizer as tokenizers
from tests.harness import model_servers
from tests.harness.model_servers import running
from tests.harness.postgres import Postgres, find_programs
from tests.harness.server import Server
from tests.support.stand_in import StandIn

DATABASE_FIXTURES = {"db", "transactional_db", "migrated", "new_server"}

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", "120")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

if not os.environ.get("CHAINTUNE_REAL_TRANSCRIPTS"):
    collect_ignore = ["summarizer/intake/test_real_transcripts.py"]


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")
    parser.addoption("--quick", action="store_true", help="leave out those that need PostgreSQL")
    parser.addoption("--database", action="store_true", help="only tests that DATABASE_URL steers")


def depends_on_the_database(test):
    if "playwright" in test.fixturenames:
        return test.get_closest_marker("journey")
    return DATABASE_FIXTURES & {*test.fixturenames} or test.get_closest_marker("django_db")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--database"):
        items[:] = filter(depends_on_the_database, items)
    if config.getoption("--quick"):
        items[:] = [item for item in items if "postgres" not in item.fixturenames]


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def postgres():
    if not find_programs():
        pytest.skip("PostgreSQL's server programs (initdb, pg_ctl) are not installed")
    with Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def real_servers():
    """Starts llama.cpp and Ollama."""
    if not model_servers.are_installed():
        pytest.skip("llama.cpp and Ollama are not installed: run `make model-servers`")
    return running


@pytest.fixture
def pentagi(postgres):
    """A PentAGI database with the sample rows."""
    return postgres.pentagi()


@pytest.fixture
def stand_in():
    with StandIn() as endpoint:
        yield endpoint


def started_once(folder, **environment):
    """A server that has made its database and stopped. Copying that is quicker than migrating."""
    with Server(folder / "data", **environment) as first:
        return first.start()


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    return started_once(tmp_path_factory.mktemp("migrated"), DATABASE_URL="")


@pytest.fixture(scope="session")
def migrated(request, tmp_path_factory):
    if not os.environ.get("DATABASE_URL"):
        return request.getfixturevalue("migrated_sqlite")
    return started_once(tmp_path_factory.mktemp("migrated"))


@pytest.fixture
def sqlite_server(tmp_path, migrated_sqlite):
    """On SQLite, whatever database the other tests use."""
    with Server(tmp_path / "data", like=migrated_sqlite, DATABASE_URL="") as running:
        yield running.start()


@pytest.fixture
def new_server(tmp_path):
    """It has never run, so its database is empty."""
    with Server(tmp_path / "data") as server:
        yield server


@pytest.fixture
def server(tmp_path, migrated):
    with Server(tmp_path / "data", like=migrated) as running:
        yield running.start()


@pytest.fixture(scope="session")
def tokenizer_file(tmp_path_factory):
    try:
        definition = tokenizers.download_definition("HuggingFaceTB/SmolLM2-135M-Instruct")
    except InputError as error:
        pytest.skip(str(error))
    path = tmp_path_factory.mktemp("tokenizer") / "tokenizer.json"
    path.write_bytes(definition)
    return path


def pytest_collection_finish():
    gc.freeze()  # as `serve` does: the collector need not walk Django and the tests again and again
    gc.set_threshold(20_000)
