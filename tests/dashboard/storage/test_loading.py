import gc
import weakref
from datetime import timedelta
from importlib import import_module

import msgspec
import pytest
from django.apps import apps
from django.db import OperationalError
from django.utils import timezone

from dashboard.models import Flow, Message, StoredCalibration
from dashboard.storage import calibrations, loading
from dashboard.storage.importing import import_flows
from dashboard.storage.loading import forget, load_flow
from tests.harness.data import EXPORT, read, simple_chain
from tests.harness.recorded import parsed, recording

pytestmark = pytest.mark.django_db


@pytest.fixture
def recorded():
    return import_flows([recording("refused")], Flow.Source.FILE)[0].flow


@pytest.fixture
def calibrated(monkeypatch):
    """The names of the flows that get calibrated."""
    names, calibrate = [], calibrations.calibrate

    def noted(flow):
        names.append(flow.name)
        return calibrate(flow)

    monkeypatch.setattr(calibrations, "calibrate", noted)
    return names


def test_a_stored_flow_is_calibrated_as_its_file_is(recorded):
    assert load_flow(recorded).calibration == parsed("refused").calibration


def test_an_unchanged_flow_is_the_same_object(recorded):
    assert load_flow(recorded) is load_flow(Flow.objects.get())
    Flow.objects.update(name="renamed")
    assert load_flow(Flow.objects.get()).name == "renamed"


def test_a_restart_does_not_calibrate_again(recorded, calibrated):
    before = load_flow(recorded).calibration
    forget(recorded.pk)
    assert load_flow(Flow.objects.get()).calibration == before
    assert len(calibrated) == 1
    recorded.touch()
    load_flow(recorded)
    assert len(calibrated) == 2


def test_a_live_flow_is_calibrated_again_only_after_a_while(recorded, calibrated, monkeypatch):
    recorded.stream_key = "live"
    for _ in range(3):
        recorded.touch()
        load_flow(recorded)
    assert len(calibrated) == 1
    later = timezone.now() + timedelta(minutes=1)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert load_flow(recorded) is load_flow(recorded)
    assert len(calibrated) == 2


def test_a_cache_that_cannot_be_written_fails_nothing(recorded, monkeypatch):
    def refuse(*_arguments, **_options):
        raise OperationalError("database or disk is full")

    monkeypatch.setattr("django.db.models.QuerySet.bulk_create", refuse)
    flow = load_flow(recorded)
    assert flow.calibration.as_it_ran
    assert any(chain.needs.literals for chain in flow.chains)
    assert not StoredCalibration.objects.exists()


def test_unchanged_flows_take_no_query(django_assert_max_num_queries):
    flows = [
        imported.flow for imported in import_flows(read(EXPORT.read_bytes()), Flow.Source.FILE)
    ]
    loaded = [*map(load_flow, flows)]
    assert [flow.id for flow in loaded] == [flow.pk for flow in flows]
    with django_assert_max_num_queries(0):
        assert [*map(load_flow, flows)] == loaded


@pytest.mark.parametrize("fields", [7, 8], ids=["format 1", "format 2"])
def test_outlines_of_an_earlier_format_are_made_again(recorded, fields):
    wanted = [chain.history.turns for chain in load_flow(recorded).chains]
    outlines = dict(Message.objects.values_list("pk", "outline"))
    old = [
        Message(pk=pk, outline=msgspec.json.encode(msgspec.json.decode(outline)[:fields]))
        for pk, outline in outlines.items()
    ]
    Message.objects.bulk_update(old, ["outline"])
    import_module("dashboard.migrations.0011_joined_when_read").recount(apps, None)
    forget(recorded.pk)
    assert [chain.history.turns for chain in load_flow(recorded).chains] == wanted
    assert dict(Message.objects.values_list("pk", "outline")) == outlines


def test_neither_an_old_revision_nor_a_forgotten_flow_stays_in_memory():
    def history():
        (chain,) = loading.load_flow(Flow.objects.get()).chains
        return weakref.ref(chain.history)

    import_flows(read(simple_chain("a")), Flow.Source.FILE)
    old = history()
    flow = import_flows(read(simple_chain("a", "b")), Flow.Source.FILE)[0].flow
    new = history()
    gc.collect()
    assert (old(), len(new().turns)) == (None, 2)
    forget(flow.pk)
    gc.collect()
    assert new() is None
