"""Answers that are too large to build in memory."""

from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Any

from asgiref.sync import sync_to_async
from django.core.serializers.json import DjangoJSONEncoder
from django.http import StreamingHttpResponse

to_json = DjangoJSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def streamed(parts: Iterator[str], **options: Any) -> StreamingHttpResponse:
    """Under ASGI, Django would gather a plain iterator into a list before it sent any of it."""

    async def one_by_one() -> AsyncIterator[str]:
        while (part := await sync_to_async(lambda: next(parts, None))()) is not None:
            yield part

    return StreamingHttpResponse(one_by_one(), **options)


def json_list(batches: Iterable[list[Any]]) -> Iterator[str]:
    yield "["
    for number, batch in enumerate(filter(None, batches)):
        yield ("," if number else "") + to_json(batch)[1:-1]
    yield "]"
