"""Requests to Google Cloud Storage, through gcsfs. Every failure is an `OSError`.

gcsfs's file-system methods are not used to ask what exists: they cache listings, and `isfile`
answers "no" when the network is down, after which a run would write over its own metrics.
"""

import contextlib
import datetime
import email.utils
import errno
import functools
import json
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

_UPLOAD_CHUNK = 16 * 2**20
_REFUSED = (
    "access was refused (log in with `gcloud auth application-default login`, as an account "
    "with the role Storage Object User on the bucket)"
)


class Facts(NamedTuple):
    """What is known of an object. Each write gives it a new `generation`."""

    size: int
    generation: int
    age: float
    """Seconds since it was written, by the server's clock alone."""


def facts(bucket: str, key: str) -> Facts:
    """Looks an object up."""
    with _client(bucket, key) as client:
        headers, body = client.call("GET", "b/{}/o/{}", bucket, key)
    found = json.loads(body)
    now = email.utils.parsedate_to_datetime(headers["Date"])
    age = now - datetime.datetime.fromisoformat(found["updated"])
    return Facts(int(found["size"]), int(found["generation"]), age.total_seconds())


def names(bucket: str, prefix: str, delimiter: str | None = None) -> Iterator[str]:
    """What follows `prefix` in the keys that start with it, up to and with any `delimiter`."""
    query = {"prefix": prefix, "delimiter": delimiter}
    while True:
        try:
            with _client(bucket, prefix) as client:
                page = client.call("GET", "b/{}/o", bucket, json_out=True, **query)
        except FileNotFoundError:
            return
        for key in [*page.get("prefixes", []), *(item["name"] for item in page.get("items", []))]:
            yield key.removeprefix(prefix)
        if "nextPageToken" not in page:
            return
        query["pageToken"] = page["nextPageToken"]


def has_bucket(bucket: str) -> bool:
    """Asks for a listing, since the right to use objects is not the right to look up buckets."""
    try:
        with _client(bucket, "") as client:
            client.call("GET", "b/{}/o", bucket, maxResults=1)
    except FileNotFoundError:
        return False
    return True


def read(bucket: str, key: str) -> bytes:
    """An object's content, from one request, and so of one generation."""
    with _client(bucket, key) as client:
        return client.call("GET", client.url(f"{bucket}/{key}"))[1]


def write(bucket: str, key: str, content: bytes, if_generation: int | None = None) -> int:
    """Replaces an object all at once, and returns its generation.

    Raises `FileExistsError` unless it had the generation `if_generation`, where 0 means absent.
    """
    with _client(bucket, key, missing="there is no such bucket") as client:
        root = client.base.removesuffix("storage/v1/")
        written = client.call(
            "POST",
            f"{root}upload/storage/v1/b/{quote(bucket)}/o",
            uploadType="media",
            name=key,
            ifGenerationMatch=if_generation,
            headers={"Content-Type": "application/octet-stream"},
            data=content,
            json_out=True,
        )
    return int(written["generation"])


def delete(bucket: str, key: str) -> None:
    with _client(bucket, key) as client:
        client.call("DELETE", "b/{}/o/{}", bucket, key)


def upload(source: Path, bucket: str, key: str) -> None:
    """Sends a file in pieces. The object appears when it is whole."""
    with _client(bucket, key, missing="there is no such bucket") as client:
        client.put_file(str(source), f"{bucket}/{key}", chunksize=_UPLOAD_CHUNK)


def download(bucket: str, key: str, target: Path) -> None:
    """Streams an object into a file, from one request."""
    with _client(bucket, key) as client:
        client.get_file(f"{bucket}/{key}", str(target), concurrency=1)


def copy(bucket: str, key: str, to_bucket: str, to_key: str) -> None:
    """Copies an object on the server."""
    with _client(bucket, key) as client:
        client.cp_file(f"{bucket}/{key}", f"{to_bucket}/{to_key}")


@contextlib.contextmanager
def _client(bucket: str, key: str, missing: str = "No such file or directory") -> Iterator[Any]:
    url = f"gs://{bucket}/{key}"
    client = _connect(os.environ.get("STORAGE_EMULATOR_HOST"))
    try:
        yield client
    except Exception as error:  # gcsfs lets through the errors of three HTTP libraries.
        if isinstance(error, OSError) and error.filename:
            raise  # It concerns a local file.
        if isinstance(error, FileNotFoundError):
            raise FileNotFoundError(errno.ENOENT, missing, url) from None
        if isinstance(error, FileExistsError):
            raise FileExistsError(errno.EEXIST, "someone else has written it", url) from None
        if getattr(error, "code", None) == 401 or str(error).startswith("Forbidden"):
            raise PermissionError(errno.EACCES, _REFUSED, url) from error
        number = errno.ENOSPC if getattr(error, "errno", None) == errno.ENOSPC else errno.EIO
        raise OSError(number, str(error) or type(error).__name__, url) from error


@functools.cache
def _connect(emulator: str | None) -> Any:
    # By default gcsfs probes the machine for usage statistics, and loads a gRPC client.
    os.environ.setdefault("GCSFS_NO_TELEMETRY", "true")
    os.environ.setdefault("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")
    from gcsfs.core import GCSFileSystem

    if "GCSFS_DEBUG" not in os.environ:
        logging.getLogger("gcsfs").setLevel(logging.CRITICAL)  # It logs what it then raises.
    # As in Google's own client, an emulator is sent no credentials, and none are looked for.
    credentials = {"token": "anon"} if emulator else {}
    return GCSFileSystem(use_listings_cache=False, skip_instance_cache=True, **credentials)
