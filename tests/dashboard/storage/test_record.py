"""A run's record is stored alike from a file, a connection and a stream."""

import shlex
import subprocess

import pytest

from dashboard.models import Flow
from dashboard.storage.loading import load_flow
from summarizer.intake.backups.commands import DUMP_COMMAND
from tests.harness.data import read, unzipped
from tests.harness.postgres import Database, find_programs, new_database
from tests.harness.recorded import DIED
from tests.harness.tracing import Tracer, batches, system, user, words
from tests.support.connecting import follow
from tests.support.pages import upload
from tests.support.sending import send
from tests.support.traces import joined

TITLE = "Review of the staging hosts"


def record(flow):
    return flow.log, [chain.log for chain in flow.chains]


def stored():
    return load_flow(Flow.objects.get())


@pytest.mark.parametrize("renamed", [False, True])
def test_a_backup_adds_its_record_to_a_stored_run_and_an_export_takes_none_away(client, renamed):
    whole = unzipped(DIED)
    plain = whole[whole.index(b"COPY public.msgchains") : whole.index(b"CREATE TABLE public.prov")]
    upload(client, plain)
    if renamed:
        Flow.objects.update(name="Mine")
    for content in (whole, plain):
        upload(client, content)
        assert stored().name == ("Mine" if renamed else TITLE)
        assert record(stored()) == record(*read(whole))


def test_a_connection_and_the_suggested_dump_give_what_the_backup_gives(client, postgres):
    pentagi, programs = Database(new_database(postgres.url())), find_programs()
    subprocess.run([programs / "psql", "-q", pentagi.url], input=unzipped(DIED), check=True)
    pentagi.execute(
        "CREATE TYPE state AS ENUM ('finished', 'failed');"
        "ALTER TABLE toolcalls ALTER status TYPE state USING status::state"
    )
    follow(client, pentagi)
    options = shlex.split(DUMP_COMMAND)
    command = [programs / "pg_dump", pentagi.url, "-t", options[options.index("-t") + 1]]
    dump = subprocess.run(command, check=True, capture_output=True).stdout
    assert record(stored()) == record(*read(dump)) == record(*read(unzipped(DIED)))
    log = stored().log
    assert (log.title, log.status, log.schema_version) == (TITLE, "waiting", 20260716)
    assert (len(log.trace_ids), log.provider.slot_for("summarizer").max_tokens) == (2, 8192)


def test_a_stream_marks_a_failure_until_the_chain_goes_on(sender):
    tracer, start = Tracer(), [system(), user("go")]
    tracer.call(start, words("Do this."), slot="adviser")
    send(sender, batches(tracer.events))
    for outcome in ({"error": "503"}, {"error": "503"}, {"answer": words("Hello.")}):
        sent = len(tracer.events)
        tracer.call(start, slot="assistant", **outcome)
        send(sender, batches(tracer.events[sent:], 1))
        assert record(stored()) == record(*joined(batches(tracer.events)))
        assert [failed.ended for failed in stored().log.failures] == ["error" in outcome]
