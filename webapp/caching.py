"""On Back, a browser takes pages and API answers from its cache unless told not to keep them."""

from django.http import HttpRequest, HttpResponse
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin


class NoStoreMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if "Cache-Control" not in response:  # pictures and files set their own
            add_never_cache_headers(response)
        return response
