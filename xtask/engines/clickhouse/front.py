"""ClickHouse's HTTP interface in front of the real engine, for tests only.

It has one user, and no compression, sessions or `input()`. Requests and results are held whole in
memory, an insert is never asynchronous, and a query runs on when its client has gone.
"""

import argparse
import base64
import json
import socket
import ssl
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

from engine import Engine, Query, QueryError
from wire import BadRequestError, Request, read_request, response

# Arguments of the server's that are not settings.
IGNORED = {"buffer_size", "password", "query_id", "quota_key", "user", "wait_end_of_query"}
UNSUPPORTED = {"compress", "decompress", "role", "session_id"}

# The server's status for the commoner error codes. It is 500 for the rest.
STATUSES = {
    400: {6, 25, 26, 27, 36, 38, 41, 53, 62, 72, 117},
    403: {516},
    404: {46, 47, 50, 56, 60, 63, 73, 81, 115},
    408: {159},
    501: {48},
}


class Front:
    def __init__(self, engine: Engine, user: str, password: str) -> None:
        self._engine = engine
        self._credentials = (user, password)

    def serve(self, client: socket.socket) -> None:
        with client.makefile("rb") as stream:
            try:
                while request := read_request(stream):
                    client.sendall(self._answer(request))
                    if request.headers.get("Connection", "").lower() == "close":
                        return
            except BadRequestError as error:
                client.sendall(response(400, f"{error}\n".encode(), {"Connection": "close"}))

    def _answer(self, request: Request) -> bytes:
        if request.path == "/ping":
            return response(200, b"Ok.\n", {})
        if request.path != "/":
            return response(404, f"There is no handle {request.path}\n".encode(), {})
        try:
            self._authenticate(request)
            result = self._engine.run(query_of(request))
        except QueryError as error:
            status = next((key for key, codes in STATUSES.items() if error.code in codes), 500)
            headers = {"X-ClickHouse-Exception-Code": str(error.code)}
            return response(status, f"{error}\n".encode(), headers)
        return response(200, result.body, {"X-ClickHouse-Summary": json.dumps(result.summary)})

    def _authenticate(self, request: Request) -> None:
        user, password = credentials(request)
        if (user, password) != self._credentials:
            reason = "password is incorrect, or there is no user with such name"
            message = f"{user}: Authentication failed: {reason}"
            raise QueryError.of(516, "AUTHENTICATION_FAILED", message)


def credentials(request: Request) -> tuple[str, str]:
    headers, arguments = request.headers, request.arguments
    if "X-ClickHouse-User" in headers:
        return headers["X-ClickHouse-User"], headers.get("X-ClickHouse-Key", "")
    scheme, _, token = headers.get("Authorization", "").partition(" ")
    if scheme == "Basic":
        with suppress(ValueError):
            user, _, password = base64.b64decode(token).decode().partition(":")
            return user, password
    return arguments.get("user", "default"), arguments.get("password", "")


def query_of(request: Request) -> Query:
    arguments = dict(request.arguments)
    query = Query(
        sql=arguments.pop("query", ""),
        data=request.body,
        database=arguments.pop("database", "default"),
        format=arguments.pop("default_format", "TabSeparated"),
    )
    if request.method == "GET":
        query.settings["readonly"] = "2"
    for name, value in arguments.items():
        if name.startswith("param_"):
            query.parameters[name.removeprefix("param_")] = value
        elif name in UNSUPPORTED:
            raise QueryError.of(48, "NOT_IMPLEMENTED", f"The front for tests has no {name}")
        elif name not in IGNORED:
            query.settings[name] = value
    return query


def listen(front: Front, port: int, tls: ssl.SSLContext | None) -> None:
    class Handler(BaseRequestHandler):
        def handle(self) -> None:
            client: socket.socket = self.request
            # Tests cut connections on purpose.
            with suppress(OSError):
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                with tls.wrap_socket(client, server_side=True) if tls else client as stream:
                    front.serve(stream)

    class Server(ThreadingTCPServer):
        allow_reuse_address = True
        daemon_threads = True
        request_queue_size = socket.SOMAXCONN

    Server(("127.0.0.1", port), Handler).serve_forever()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "config", "user", "password", "certificate", "key"):
        parser.add_argument(f"--{name}", required=True)
    for name in ("port", "tls-port"):
        parser.add_argument(f"--{name}", required=True, type=int)
    options = parser.parse_args()

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(options.certificate, options.key)
    front = Front(Engine(options.data, options.config), options.user, options.password)
    Thread(target=listen, args=(front, options.tls_port, tls), daemon=True).start()
    listen(front, options.port, None)


if __name__ == "__main__":
    main()
