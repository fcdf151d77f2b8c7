"""Files kept in an S3 bucket, with a local cache of those that this host has used."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any

from botocore.exceptions import ClientError
from django.utils import timezone

from analysis.storage.folder import Folder
from analysis.storage.temporary import scratch

ABANDONED_SECONDS = 24 * 3600


class RangePastEnd(Exception):
    """The bytes asked for lie beyond the end of the file."""


@dataclass(frozen=True)
class Part:
    body: Any
    length: int
    content_range: str | None

    def chunks(self, size: int) -> Iterator[bytes]:
        with closing(self.body):
            yield from self.body.iter_chunks(size)


@contextmanager
def _plain_errors(key: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        if status == HTTPStatus.NOT_FOUND:
            raise FileNotFoundError(errno.ENOENT, "No such stored file", key) from error
        if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            raise RangePastEnd from error
        raise


class Bucket:
    def __init__(self, name: str, options: dict[str, Any], cache: Folder, cache_bytes: int) -> None:
        import boto3  # Slow to load, and most sites have no bucket.
        from botocore.config import Config

        # By default boto3 sends checksums in a trailer over HTTPS, which several S3-compatible servers refuse.
        config = Config(request_checksum_calculation="when_required", response_checksum_validation="when_required")
        self.client = boto3.Session().client("s3", config=config, **options)
        self.name = name
        self.cache = cache
        self.cache_bytes = cache_bytes
        self._first_seen: dict[str, datetime] = {}

    def put(self, source: Path, key: str) -> None:
        self.client.upload_file(str(source), self.name, key)
        self._keep(source, key)

    def fetch(self, key: str) -> Path:
        try:
            os.utime(self.cache.root / key)
        except FileNotFoundError:
            with self.original(key) as download:
                self._keep(download, key)
        return self.cache.root / key

    def download(self, key: str, target: Path) -> None:
        with _plain_errors(key):
            self.client.download_file(self.name, key, str(target))

    @contextmanager
    def original(self, key: str) -> Iterator[Path]:
        """What the bucket itself holds, whatever the cache has."""
        with scratch() as folder:
            self.download(key, folder / "download")
            yield folder / "download"

    def read(self, key: str, http_range: str | None = None) -> Part:
        """Stream the file, or one range of it. HTTP lets a server answer any other Range with the whole file."""
        wanted = {"Range": http_range} if re.fullmatch(r"bytes=(\d+-\d*|-\d+)", http_range or "") else {}
        with _plain_errors(key):
            answer = self.client.get_object(Bucket=self.name, Key=key, **wanted)
        return Part(answer["Body"], answer["ContentLength"], answer.get("ContentRange"))

    def size(self, key: str) -> int:
        with _plain_errors(key):
            return int(self.client.head_object(Bucket=self.name, Key=key)["ContentLength"])

    def exists(self, key: str) -> bool:
        try:
            self.size(key)
        except FileNotFoundError:
            return False
        return True

    def remove(self, key: str) -> None:
        self.client.delete_object(Bucket=self.name, Key=key)
        self.cache.remove(key)

    def remove_folder(self, prefix: str) -> None:
        for key in list(self.keys(prefix)):
            self.remove(key)
        self.cache.remove_folder(prefix)

    def keys(self, prefix: str) -> Iterator[str]:
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=prefix and f"{prefix}/")
        for page in pages:
            yield from (entry["Key"] for entry in page.get("Contents", []) if not entry["Key"].endswith("/"))

    def abort_abandoned_uploads(self) -> None:
        """A process killed while it stores a large file leaves parts that no listing shows, and that are paid for."""
        for page in self.client.get_paginator("list_multipart_uploads").paginate(Bucket=self.name):
            for upload in page.get("Uploads", []):
                # Some servers do not say when an upload began.
                began = upload.get("Initiated") or self._first_seen.setdefault(upload["UploadId"], timezone.now())
                if (timezone.now() - began).total_seconds() >= ABANDONED_SECONDS:
                    self.client.abort_multipart_upload(Bucket=self.name, Key=upload["Key"], UploadId=upload["UploadId"])

    def _keep(self, source: Path, key: str) -> None:
        os.utime(source)
        self.cache.put(source, key)

    def trim_cache(self, in_use_since: datetime) -> None:
        """Drop the copies used longest ago, until the rest fit or may be in use."""
        copies = []
        for key in self.cache.keys(""):
            with suppress(FileNotFoundError):
                facts = (self.cache.root / key).stat()
                copies.append((facts.st_mtime, facts.st_size, key))
        excess = sum(size for _, size, _ in copies) - self.cache_bytes
        for used_at, size, key in sorted(copies):
            if excess <= 0 or used_at >= in_use_since.timestamp():
                return
            self.cache.remove(key)
            excess -= size
