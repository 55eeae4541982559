from playwright.sync_api import expect


def test_several_models_are_added_from_one_list_and_back_works(page, stand_in):
    stand_in.routes["/v1/models"] = {
        "data": [{"id": name, "max_model_len": 32768} for name in ("first", "second")]
    }
    page.goto("/models/")
    page.get_by_label("Kind of server").select_option("openai")
    page.get_by_label("Address").fill(stand_in.url)
    page.get_by_role("button", name="Ask the server").click()
    page.get_by_role("link", name="Add first").click()
    page.wait_for_url("**/models/new/*")
    page.go_back()
    for name in ("first", "second"):
        page.get_by_role("link", name=f"Add {name}").click()
        page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Added", exact=True)).to_have_count(2)
    assert len(stand_in.requests) == 1
