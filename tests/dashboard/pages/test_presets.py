from dashboard.models import SavedPreset
from tests.support.pages import notices, words

LAST = "SUMMARIZER_LAST_SEC_BYTES"


def test_save_rename_export_and_delete(client, url):
    client.post(f"{url}preset/?{LAST}=30000", {"name": "Tight"})
    saved = SavedPreset.objects.get()
    assert client.get(url, {LAST: 30000}).context["controls"].preset_name == "Tight"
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


def test_of_two_presets_with_equal_values_the_picked_one_stays(client, url):
    second = [SavedPreset.objects.create(name=name, values={LAST: 9}) for name in "AB"][1]
    assert client.get(url, {LAST: 9, "preset": second.pk}).context["controls"].preset_name == "B"
    assert client.get(url, {LAST: 8, "preset": second.pk}).context["controls"].preset_name == ""
