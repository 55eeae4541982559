import pytest
from django.core.management import call_command

from dashboard.models import ApiToken, Flow
from tests.harness.data import original
from tests.support.alerts import receiving
from tests.support.pages import flow_of
from tests.support.sending import pentagi_with


@pytest.fixture
def client(client, db):
    return client


@pytest.fixture
def flow(client):
    return flow_of(client, original("flow1-pentester-task2"))


@pytest.fixture
def url(flow):
    return flow.get_absolute_url()


@pytest.fixture
def sample(client):
    client.post("/sample/")
    return Flow.objects.latest("pk")


@pytest.fixture
def sender(db):
    return pentagi_with(ApiToken.issue("lab"))


@pytest.fixture
def receiver():
    with receiving() as healthy:
        yield healthy


@pytest.fixture
def chaintune(capsys):
    """With no `db` fixture, any use of the database would fail these tests."""

    def run(*arguments):
        try:
            call_command(*map(str, arguments))
        except SystemExit as stop:
            return stop.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run
