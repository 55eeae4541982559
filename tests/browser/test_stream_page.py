import pytest
from playwright.sync_api import expect

from tests.support.traces import recorded_batches


@pytest.mark.journey
def test_from_a_token_to_a_flow_that_grows(page, server):
    page.goto("/stream/")
    page.get_by_text("Or have PentAGI stream here").click()
    page.get_by_role("button", name="Make a token").click()
    keys = ("any", page.locator("#token").inner_text())
    expect(page.locator("#lines")).to_contain_text(f"LANGFUSE_SECRET_KEY={keys[1]}")
    server.http.get("/api/public/projects", auth=keys)
    expect(page.locator("#arrival")).to_contain_text("PentAGI has asked")
    for batch in recorded_batches()[:6]:
        server.http.post("/api/public/ingestion", json=batch, auth=keys)
    expect(page.locator("#usage dd").first).to_have_text("1")
    page.locator("#arrival").get_by_role("link", name="Flow 1 of PentAGI").click()
    expect(page.locator("#main")).to_contain_text("Generator, task 1")
    for batch in recorded_batches()[6:20]:
        server.http.post("/api/public/ingestion", json=batch, auth=keys)
    expect(page.locator("#main")).to_contain_text("Pentester, task 1")
