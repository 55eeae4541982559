from dashboard.models import SavedPreset
from tests.support.pages import notices, words

LAST = "SUMMARIZER_LAST_SEC_BYTES"


def test_save_rename_export_and_delete(client, url):
    client.post(f"{url}preset/?{LAST}=30000", {"name": "Tight"})
    saved = SavedPreset.objects.get()
    assert client.get(url, {"preset": saved.pk}).context["analysis"].scenario.preset == saved.preset
    client.post(f"/presets/{saved.pk}/rename/", {"name": "Tighter"})
    assert "Tighter" in client.get("/presets/").text
    assert f"\n{LAST}=30000\n" in client.get(f"/presets/{saved.pk}/env/").text
    client.post(f"/presets/{saved.pk}/delete/")
    assert "You have saved none yet" in words(client.get("/presets/"))


def test_a_preset_is_replaced_only_on_request(client, url):
    client.post(f"{url}preset/?{LAST}=1", {"name": "Mine"})
    refused = client.post(f"{url}preset/?{LAST}=2", {"name": "Mine"})
    assert "has that name already" in notices(refused)
    assert SavedPreset.objects.get().values[LAST] == 1
    client.post(f"{url}preset/?{LAST}=3", {"name": "Mine", "replace": "on"})
    assert SavedPreset.objects.get().values[LAST] == 3


def test_a_name_pasted_with_a_tab_replaces_the_preset_that_it_made(client, url):
    for value in (1, 2):
        client.post(f"{url}preset/?{LAST}={value}", {"name": "My\tlab", "replace": "on"})
    assert SavedPreset.objects.get(name="My lab").values[LAST] == 2


def test_the_built_in_name_is_taken(client, url):
    assert "built-in" in notices(client.post(f"{url}preset/", {"name": "PentAGI's defaults"}))


def test_a_bad_value_is_never_saved_as_its_default(client, url):
    response = client.post(f"{url}preset/?{LAST}=40KB&SUMMARIZER_MAX_BP_BYTES=9", {"name": "Mine"})
    assert "Write 40960. The preset was not saved." in notices(response)
    assert not SavedPreset.objects.exists()


def test_saving_the_same_twice_is_no_fault(client, url):
    said = [notices(client.post(f"{url}preset/?{LAST}=1", {"name": "Mine"})) for _ in range(2)]
    assert "not saved" not in " ".join(said)


def test_max_tokens_for_all_takes_the_place_of_each_one_that_a_preset_has(client, sample):
    saved = SavedPreset.objects.create(name="A", values={}, models_query="max_tokens.coder=9000")
    query = {"preset": saved.pk, "max_tokens.all": 5000}
    analysis = client.get(sample.get_absolute_url(), query).context["analysis"]
    assert {result.setup.serving.max_tokens for result in analysis.chains} == {5000}
