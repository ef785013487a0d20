"""A proxy that lets nothing through, and remembers what was asked of it."""

from socketserver import StreamRequestHandler, ThreadingTCPServer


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
