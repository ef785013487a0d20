"""A proxy that rejects every request, and records each attempt."""

import re
from socketserver import StreamRequestHandler, ThreadingTCPServer
from wsgiref.types import WSGIEnvironment


class EgressTrap(ThreadingTCPServer):
    """The proxy that OpenTofu and its provider are given for every host except loopback."""

    daemon_threads = True

    def __init__(self, host: str) -> None:
        self.attempts: list[str] = []
        attempts = self.attempts

        class Refuse(StreamRequestHandler):
            def handle(self) -> None:
                attempts.append(self.rfile.readline(500).decode("latin-1").strip())
                self.wfile.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")

        super().__init__((host, 0), Refuse)

    def catches(self, environ: WSGIEnvironment) -> bool:
        """Records and reports a plain HTTP request for another host.

        The emulator itself is the proxy for plain HTTP, because S3 Control prefixes the endpoint's host name with the
        account id.
        """
        foreign = re.match(r"http://(?!\d{12}\.127\.0\.0\.1:)", environ["RAW_URI"]) is not None
        if foreign:
            self.attempts.append(f"{environ['REQUEST_METHOD']} {environ['RAW_URI']}")
        return foreign
