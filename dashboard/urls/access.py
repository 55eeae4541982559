from django.contrib.auth.views import LogoutView
from django.urls import path

from dashboard.access import LogIn

urlpatterns = [
    path("login/", LogIn.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
]
