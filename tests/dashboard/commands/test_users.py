import pytest
from django.core.management import CommandError, call_command


def test_a_removed_user_is_logged_out_and_an_unknown_one_is_refused(
    client, django_user_model, transactional_db
):
    client.force_login(django_user_model.objects.create(username="leaver"))
    django_user_model.objects.create(username="stayer")
    call_command("deleteuser", "leaver")
    assert not client.get("/help/").wsgi_request.user.is_authenticated
    with pytest.raises(CommandError, match="The users are: stayer"):
        call_command("deleteuser", "leaver")
