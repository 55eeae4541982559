from django.urls import path

from dashboard.views import connections

urlpatterns = [
    path("connections/", connections.connect, name="connect"),
    path("connections/<int:connection_id>/", connections.list_flows, name="connection"),
    path(
        "connections/<int:connection_id>/flows/<int:pentagi_id>/",
        connections.import_flow,
        name="import-flow",
    ),
    path("connections/<int:connection_id>/forget/", connections.forget, name="forget-connection"),
]
