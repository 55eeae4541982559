"""One flow never takes the list down."""

import pytest

from dashboard.models import Flow
from dashboard.pages.home import list as listing
from tests.support.listing import export_of
from tests.support.pages import upload, words


@pytest.mark.parametrize("sort", ["", "verdict", "cost"])
def test_a_flow_that_cannot_be_judged_says_so_on_its_line(client, monkeypatch, caplog, sort):
    monkeypatch.setattr(listing, "_AT_ONCE_SECONDS", 60)
    upload(client, export_of([800, 900]))
    damaged = Flow.objects.latest("pk")
    damaged.packed_log = b"not what was stored"
    damaged.touch("packed_log")
    for _ in range(2):
        page = words(client.get("/", {"window": "128K", "sort": sort}))
        assert (page.count("Could not be judged"), "Replaying…" in page) == (1, False)
        assert "Flow 1" in page
    assert caplog.text.count(f"Flow {damaged.pk} could not be judged") == 1
