import os

import pytest
from hypothesis import HealthCheck, settings

from harness.postgres import Postgres, find_programs
from harness.server import Server
from summarizer.errors import InputError
from summarizer.tokens import tokenizer as tokenizers
from tests.support.stand_in import StandIn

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
    collect_ignore = ["summarizer/test_real_transcripts.py"]


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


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


@pytest.fixture
def pentagi(postgres):
    """A PentAGI database with the sample rows."""
    return postgres.pentagi()


@pytest.fixture
def stand_in():
    with StandIn() as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """A server that has made its database and stopped. Copying that is quicker than migrating."""
    with Server(tmp_path_factory.mktemp("migrated") / "data") as first:
        first.start()
    return first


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
