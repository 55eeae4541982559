from django.urls import path

from dashboard.views import own_models

urlpatterns = [
    path("models/", own_models.show_models, name="models"),
    path("models/read/", own_models.read_server, name="read-server"),
    path("models/new/", own_models.edit, name="new-model"),
    path("models/<int:model_id>/", own_models.edit, name="edit-model"),
    path("models/<int:model_id>/delete/", own_models.delete, name="delete-model"),
    path("tokenizers/", own_models.add_tokenizer, name="add-tokenizer"),
    path(
        "tokenizers/<int:tokenizer_id>/delete/",
        own_models.delete_tokenizer,
        name="delete-tokenizer",
    ),
]
