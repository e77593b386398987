"""HTTP to the executor."""

import http.client
import socket


class ExecutorError(Exception):
    """The executor has refused a request."""


class _UnixConnection(http.client.HTTPConnection):
    def __init__(self, path: str) -> None:
        super().__init__("executor")
        self._path = path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.connect(self._path)


class Client:
    """One connection, for one thread."""

    def __init__(self, address: str, token: str) -> None:
        self._headers = {"Authorization": f"Bearer {token}"}
        if address.startswith("unix://"):
            self._connection: http.client.HTTPConnection = _UnixConnection(address.removeprefix("unix://"))
        else:
            self._connection = http.client.HTTPConnection(address.removeprefix("http://").rstrip("/"))

    def request(self, method: str, path: str, body: bytes | None = None) -> http.client.HTTPResponse:
        self._connection.request(method, path, body, self._headers)
        response = self._connection.getresponse()
        if response.status != 200:
            raise ExecutorError(f"{method} {path}: {response.status}: {response.read(4096).decode(errors='replace')}")
        return response

    def send(self, body: bytes) -> bytes:
        try:
            return self.request("POST", "/v1/send", body).read()
        except ConnectionError:  # it may have closed while idle, and a token ends a call only once
            self.close()
            return self.request("POST", "/v1/send", body).read()

    def close(self) -> None:
        self._connection.close()
