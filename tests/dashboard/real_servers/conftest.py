import json

import pytest

from summarizer.deployment.servers import SERVERS
from tests.harness.model_servers import TRAINED_LENGTH
from tests.support.chats import TOOLS


@pytest.fixture(scope="package")
def roomy(real_servers):
    """The address of a llama.cpp with the largest window that the model has."""
    with real_servers.llama_cpp(SERVERS["llama.cpp"].flag.format(TRAINED_LENGTH)) as url:
        yield url


@pytest.fixture
def replayed(chaintune, tmp_path):
    """Replays a request body with nothing but a server's address, and returns the JSON."""

    def replay(url, messages, *options, tools=TOOLS):
        path = tmp_path / "request.json"
        path.write_text(json.dumps({"messages": messages, "tools": tools}))
        status, out, err = chaintune("replay", path, "--server-url", url, "--json", *options)
        assert status == 0, err
        return json.loads(out)

    return replay
