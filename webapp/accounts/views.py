"""Signing in, and a user's own password and API tokens."""

from typing import Any

from django.contrib.auth import views as auth
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse_lazy

from analysis.models import ApiToken
from analysis.services.people import LinkTokens, note_new_password


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": "That username and password do not match. Capital letters matter in both.",
    }


class SignIn(auth.LoginView):
    template_name = "accounts/login.html"
    form_class = SignInForm


class SetPassword(auth.PasswordResetConfirmView):
    token_generator = LinkTokens()
    template_name = "accounts/set_password.html"
    success_url = reverse_lazy("dashboard")
    post_reset_login = True
    post_reset_login_backend = "django.contrib.auth.backends.ModelBackend"

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        note_new_password(person=form.user, user=form.user, how="with a link")
        return response


class ChangePassword(SuccessMessageMixin, auth.PasswordChangeView):
    template_name = "accounts/change_password.html"
    success_url = reverse_lazy("dashboard")
    success_message = "Your password is changed, and your other browsers are signed out."

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        note_new_password(person=form.user, user=form.user, how="with the old password")
        return response


def tokens_page(request: HttpRequest) -> HttpResponse:
    tokens = ApiToken.objects.filter(user__pk=request.user.pk or 0).order_by("-pk")
    return render(request, "accounts/tokens.html", {"tokens": tokens})
