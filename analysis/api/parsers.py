"""Reading request bodies."""

from typing import Any

from django.http import multipartparser
from rest_framework.exceptions import ParseError
from rest_framework.parsers import DataAndFiles, JSONParser, MultiPartParser


class ShallowJSONParser(JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().parse(*args, **kwargs)
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None


class FormWithFoldersParser(MultiPartParser):
    """Django cuts the folders off a file's name. They may tell its time, so they are kept as the file's `folder`."""

    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        request, folders = parser_context["request"], {}

        class Parser(multipartparser.MultiPartParser):
            def sanitize_file_name(self, file_name: str) -> str | None:
                name: str | None = super().sanitize_file_name(file_name)  # type: ignore[misc]
                folders[name] = file_name.replace("\\", "/").rpartition("/")[0]
                return name

        meta = request.META | {"CONTENT_TYPE": media_type}
        try:
            data, files = Parser(meta, stream, request.upload_handlers, parser_context.get("encoding")).parse()
        except multipartparser.MultiPartParserError as error:
            raise ParseError(f"Multipart form parse error - {error}") from None
        for file in files.values():
            vars(file)["folder"] = folders.get(getattr(file, "name", None), "")
        return DataAndFiles(data, files)
