"""Serves the emulator on loopback, and prints its ports as one line of JSON."""

import gc
import json
import socket
import threading

from .egress import EgressTrap

LOOPBACK = "127.0.0.1"


def main() -> None:
    """Serves until the process is killed."""
    trap = EgressTrap(LOOPBACK)
    threading.Thread(target=trap.serve_forever, daemon=True).start()
    listener = socket.create_server((LOOPBACK, 0), backlog=128)
    print(json.dumps({"port": listener.getsockname()[1], "proxyPort": trap.server_address[1]}), flush=True)

    # moto's tables are millions of permanent objects. Garbage collection over them would take half of the start-up
    # time.
    gc.set_threshold(200_000)
    # Importing moto takes a second. Other services start meanwhile, and early calls wait in the backlog.
    from .server import serve

    serve(listener, trap)


main()
