from dashboard.models import Flow
from dashboard.storage.loading import load_chains
from tests.support.pages import words


def test_the_empty_page_shows_the_ways_in(client):
    page = words(client.get("/"))
    assert "No flows yet" in page
    assert "docker exec pgvector psql -U postgres -d pentagidb -At" in page


def test_the_sample_is_lifelike_and_loads_once(client, sample):
    client.post("/sample/")
    assert Flow.objects.count() == 1
    chains = load_chains(sample)
    turns = [turn for chain in chains for turn in chain.history.turns]
    assert {"primary_agent", "pentester", "coder", "assistant"} <= {chain.agent for chain in chains}
    assert 280 < len(turns) < 320
    assert sum(turn.size > 32768 for turn in turns) == 1
