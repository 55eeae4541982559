from django.urls import path

from dashboard.views import api, langfuse, stream

urlpatterns = [
    path("stream/", stream.show_stream, name="stream"),
    path("stream/tokens/<int:token_id>/revoke/", stream.revoke, name="revoke-token"),
    path("stream/tokens/<int:token_id>/arrival/", stream.show_arrival, name="arrival"),
    path("stream/retention/", stream.set_retention, name="retention"),
    path("api/public/projects", langfuse.list_projects, name="langfuse-projects"),
    path("api/public/ingestion", langfuse.take_batch, name="langfuse-ingestion"),
    path("api/flows", api.list_flows, name="api-flows"),
    path("api/flows/<str:flow_key>", api.flow_resource, name="api-flow"),
    path(
        "api/flows/<str:flow_key>/chains/<str:chain_key>/messages",
        api.append_messages,
        name="api-messages",
    ),
]
