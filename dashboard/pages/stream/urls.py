"""The routes of the page for live flows."""

from django.urls import path

from dashboard.pages.stream import alert_views, views

urlpatterns = [
    path("", views.show_stream, name="stream"),
    path("running/", views.show_running, name="running-flows"),
    path("tokens/<int:token_id>/revoke/", views.revoke, name="revoke-token"),
    path("tokens/<int:token_id>/arrival/", views.show_arrival, name="arrival"),
    path("alerts/", alert_views.set_alerts, name="alerts"),
    path("retention/", views.set_retention, name="retention"),
]
