"""A proxy that lets nothing through, and remembers what was asked of it."""

import re
from socketserver import StreamRequestHandler, ThreadingTCPServer
from wsgiref.types import WSGIEnvironment


class EgressTrap(ThreadingTCPServer):
    """OpenTofu and its provider are given this as their proxy for every host but loopback."""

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
        """Plain HTTP has the emulator for its proxy, because S3 Control puts the account before the endpoint's name."""
        foreign = re.match(r"http://(?!\d{12}\.127\.0\.0\.1:)", environ["RAW_URI"]) is not None
        if foreign:
            self.attempts.append(f"{environ['REQUEST_METHOD']} {environ['RAW_URI']}")
        return foreign
