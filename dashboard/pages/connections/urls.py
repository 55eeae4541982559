"""The routes of the pages for connections."""

from django.urls import path

from dashboard.pages.connections import views

urlpatterns = [
    path("", views.connect, name="connect"),
    path("<int:connection_id>/", views.list_flows, name="connection"),
    path("<int:connection_id>/flows/<int:pentagi_id>/", views.import_flow, name="import-flow"),
    path("<int:connection_id>/forget/", views.forget, name="forget-connection"),
]
