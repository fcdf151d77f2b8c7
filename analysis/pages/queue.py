"""The review queue: the segments of every camera that the user may see."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def queue_page(request: HttpRequest) -> HttpResponse:
    return render(request, "review/queue.html")
