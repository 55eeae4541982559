import pytest

from dashboard.models import Flow, Message
from dashboard.storage.loading import load_chains
from dashboard.storage.messages import load_text
from harness.data import DATABASE, EXPORT, as_lines, export_rows, say, simple_chain, turn
from tests.support.pages import flow_of, notices, upload, words


def stored_turns(flow):
    return [len(chain.history.turns) for chain in load_chains(flow)]


def test_the_empty_page_shows_the_ways_in(client):
    page = words(client.get("/"))
    assert "No flows yet" in page
    assert "docker exec pgvector psql -U postgres -d pentagidb -At" in page


def test_several_files_make_one_flow(client):
    flow = flow_of(client, simple_chain("a"), simple_chain("a", "b"), agent="coder")
    assert [(chain.agent, chain.turns) for chain in flow.chains.order_by("pk")] == [
        ("coder", 1),
        ("coder", 2),
    ]
    assert "chain0 and 1 more" in words(client.get("/"))


def test_one_bad_file_imports_nothing(client):
    response = upload(client, simple_chain("a"), b"oops")
    assert response.status_code == 422
    assert "chain1.json: line 1: this is neither JSON" in words(response)
    assert not Flow.objects.exists()


def test_nuls_and_lone_surrogates_are_stored_as_they_are(client):
    messages = [say("human", "a\0\ud800"), *turn("b\0", tool="t\0\udfff")]
    flow = flow_of(client, messages)
    assert [load_text(flow.chains.get().pk, at) for at in range(3)] == messages
    assert "a␀\ufffd" in client.get(f"{flow.get_absolute_url()}text/human/0/").text
    assert client.get(f"{flow.get_absolute_url()}text/turn/0/").status_code == 200


def test_the_sample_is_lifelike_and_loads_once(client, sample):
    client.post("/sample/")
    assert Flow.objects.count() == 1
    chains = load_chains(sample)
    turns = [turn for chain in chains for turn in chain.history.turns]
    assert {"primary_agent", "pentester", "coder", "assistant"} <= {chain.agent for chain in chains}
    assert 280 < len(turns) < 320
    assert sum(turn.size > 32768 for turn in turns) == 1


def test_the_same_export_again_makes_no_copy_in_any_format(client):
    upload(client, EXPORT.read_bytes())
    rows = Message.objects.count()
    response = upload(client, (DATABASE / "msgchains.csv.gz").read_bytes())
    assert (Flow.objects.count(), Message.objects.count()) == (3, rows)
    assert "nothing in it is new" in notices(response)


def test_a_longer_import_updates_and_keeps_the_operators_edits(client):
    flow = flow_of(client, as_lines(export_rows(1)[:11]))
    before = stored_turns(flow)
    Flow.objects.update(name="Mine")
    flow.chains.update(agent="coder")
    upload(client, as_lines(export_rows(1)))
    assert (before, stored_turns(flow)) == ([15], [40, 83, 27, 46])
    assert (Flow.objects.get().name, flow.chains.earliest("pk").agent) == ("Mine", "coder")


@pytest.mark.parametrize(
    "shorter",
    [lambda rows: rows[:11], lambda rows: [row for row in rows if row["type"] != "summarizer"]],
    ids=["earlier", "without its summarizer rows"],
)
def test_a_shorter_import_never_replaces_a_longer_one(client, shorter):
    flow = flow_of(client, as_lines(export_rows(1)))
    response = upload(client, as_lines(shorter(export_rows(1))))
    assert (Flow.objects.get().summary_bytes, stored_turns(flow)) == (
        flow.summary_bytes,
        [40, 83, 27, 46],
    )
    assert "this import is shorter" in notices(response)


@pytest.mark.parametrize(
    "change",
    [(b"2026-11-03", b"2026-11-04"), (b"#513f89daa17b", b"#another task")],
    ids=["started at another time", "with another request"],
)
def test_flow_1_of_another_installation_is_another_flow(client, change):
    content = as_lines(export_rows(1)[:11])
    upload(client, content)
    upload(client, content.replace(*change))
    assert Flow.objects.count() == 2


def test_a_chain_file_is_matched_by_its_name_and_its_start(client):
    flow = flow_of(client, simple_chain("a"))
    upload(client, simple_chain("a", "b"))
    assert (Flow.objects.count(), stored_turns(flow)) == (1, [2])
    upload(client, simple_chain("a", "b", human="another job"))
    assert Flow.objects.count() == 2
