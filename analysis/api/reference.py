"""The OpenAPI schema and its page."""

from functools import cache
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponse
from django.shortcuts import render
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request
from rest_framework.views import APIView


@cache
def schema_document() -> bytes:
    return OpenApiJsonRenderer().render(SchemaGenerator().get_schema(public=True), renderer_context={})


class SchemaView(APIView):
    schema = None

    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(schema_document(), content_type="application/json")


class ReferencePage(APIView):
    schema = None

    def get(self, request: Request) -> HttpResponse:
        return render(request._request, "team/api_reference.html")

    def handle_exception(self, exc: Exception) -> Any:
        if isinstance(exc, NotAuthenticated) and "text/html" in self.request.headers.get("Accept", ""):
            return redirect_to_login(self.request.get_full_path())
        return super().handle_exception(exc)
