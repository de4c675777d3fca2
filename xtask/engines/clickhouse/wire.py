"""HTTP/1.1 requests, with the limits that a ClickHouse server has by default."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import Message
from http import HTTPStatus
from http.client import parse_headers
from io import BufferedIOBase
from urllib.parse import unquote_to_bytes

# http_max_uri_size and http_max_field_value_size.
MAX_URL_BYTES = 1024 * 1024
MAX_VALUE_BYTES = 128 * 1024


class BadRequestError(Exception):
    """What was sent is not HTTP, is cut short, or is over a limit."""


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    # From the URL and from a multipart form.
    arguments: dict[str, str]
    body: bytes


def read_request(stream: BufferedIOBase) -> Request | None:
    """Reads all of the next request, so that nothing is done for one that is cut short."""
    line = stream.readline(MAX_URL_BYTES + 32)
    if not line:
        return None
    start = re.fullmatch(rb"([A-Z]+) (\S+) HTTP/1\.[01]\r\n", line)
    if not start or len(start[2]) > MAX_URL_BYTES:
        raise BadRequestError("The request line is invalid or its URI is too long")
    headers = parse_headers(stream)
    body = b"".join(body_parts(stream, headers))

    path, _, query = start[2].partition(b"?")
    fields = list(url_fields(query))
    if headers.get_content_type() == "multipart/form-data":
        fields += form_fields(body, headers.get_boundary(""))
        body = b""
    if any(len(value) > MAX_VALUE_BYTES for _, value in fields):
        raise BadRequestError("HTML Form Exception: Field value too long")
    arguments = {text(name): text(value) for name, value in fields}
    return Request(text(start[1]), text(path), headers, arguments, body)


def response(status: int, body: bytes, headers: dict[str, str]) -> bytes:
    lines = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}", f"Content-Length: {len(body)}"]
    lines += (f"{name}: {value}" for name, value in headers.items())
    return "\r\n".join([*lines, "", ""]).encode() + body


def body_parts(stream: BufferedIOBase, headers: Message) -> Iterator[bytes]:
    if headers.get("Transfer-Encoding", "").lower() != "chunked":
        yield exactly(stream, size(headers.get("Content-Length", "0"), 10))
        return
    while length := size(text(stream.readline(256)).partition(";")[0], 16):
        yield exactly(stream, length)
        exactly(stream, 2)
    exactly(stream, 2)


def size(digits: str, base: int) -> int:
    try:
        return int(digits, base)
    except ValueError:
        raise BadRequestError("Cannot read the length of the body") from None


def exactly(stream: BufferedIOBase, length: int) -> bytes:
    data = stream.read(max(length, 0))
    if len(data) != length:
        raise BadRequestError("The body is cut short")
    return data


def url_fields(query: bytes) -> Iterator[tuple[bytes, bytes]]:
    for pair in filter(None, query.replace(b"+", b" ").split(b"&")):
        name, _, value = pair.partition(b"=")
        yield unquote_to_bytes(name), unquote_to_bytes(value)


def form_fields(body: bytes, boundary: str) -> Iterator[tuple[bytes, bytes]]:
    for part in (b"\r\n" + body).split(f"\r\n--{boundary}".encode())[1:-1]:
        head, _, value = part.partition(b"\r\n\r\n")
        name = re.search(rb'; name="([^"]*)"', head)
        if not name or b"filename=" in head:
            raise BadRequestError("Only named fields are supported in a form, and no files")
        yield name[1], value


def text(raw: bytes) -> str:
    # The engine reads these escapes back into the bytes, in a parameter and in a literal.
    return raw.decode(errors="backslashreplace")
