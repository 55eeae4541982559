from django.urls import path

from dashboard.views import api, stream

urlpatterns = [
    path("stream/", stream.show_stream, name="stream"),
    path("stream/tokens/<int:token_id>/revoke/", stream.revoke, name="revoke-token"),
    path("api/flows/<str:flow_key>", api.flow_resource, name="api-flow"),
    path(
        "api/flows/<str:flow_key>/chains/<str:chain_key>/messages",
        api.append_messages,
        name="api-messages",
    ),
]
