"""The page on which one clip is watched and its segments are judged."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def clip_page(request: HttpRequest, pk: int) -> HttpResponse:
    return render(request, "review/clip.html", {"pk": pk})
