"""uvicorn's HTTP protocol, which by itself keeps a URL or a header of any length."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from meshkit.wire import ErrorBody, new_id

MAX_HEAD = 64 * 1024
_LINGER = 2
_REFUSAL = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\n"
    b"content-type: application/json\r\ncontent-length: %d\r\nconnection: close\r\n\r\n%b"
)


class BoundedHead(HttpToolsProtocol):
    """Refuses a request whose head, or whose trailers, are larger than `MAX_HEAD`."""

    _room = MAX_HEAD
    _refused = False

    def data_received(self, data: bytes) -> None:
        while data and not (self._refused or self.transport.is_closing()):
            if not self._room:
                self._refuse()
                return
            piece, data = data[: self._room], data[self._room :]
            self._room -= len(piece)
            super().data_received(piece)

    def on_headers_complete(self) -> None:
        self._room = MAX_HEAD
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._room = MAX_HEAD
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._room = MAX_HEAD
        super().on_message_complete()

    def _refuse(self) -> None:
        self._refused = True
        error = ErrorBody(
            error=f"the URL and the headers are larger than the limit of {MAX_HEAD:,} bytes",
            code="HEADERS_TOO_LARGE",
            retryable=False,
            request_id=new_id("req"),
        )
        body = error.model_dump_json().encode()
        self.transport.write(_REFUSAL % (len(body), body))
        # To close while the client still sends would reset the connection, and lose the reply.
        self.loop.call_later(_LINGER, self.transport.close)
