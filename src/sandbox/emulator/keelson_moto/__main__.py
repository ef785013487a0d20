"""Serves the emulator on loopback, and prints its ports as one line of JSON."""

import json
import logging
import threading
import traceback
from collections.abc import Callable, Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

from . import account, addresses, buckets, calls, eks, fleets, lab, machines, network
from .egress import EgressTrap
from .retries import once

LOOPBACK = "127.0.0.1"


def application(trap: EgressTrap) -> WSGIApplication:
    """moto, with Keelson's own endpoints under /_keelson/."""
    moto = DomainDispatcherApplication(create_backend_app)

    @once
    def aws(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if trap.catches(environ):
            return Response(status=403)(environ, start_response)
        service, operation = calls.record(environ)
        answer: WSGIApplication = eks.serve(Request(environ), operation) if service == "eks" else moto
        return answer(environ, start_response)

    # moto's dictionaries are not safe against the provider's parallel requests.
    turn = threading.Lock()

    endpoints: dict[str, Callable[[Request], object]] = {
        "/_keelson/seed": lambda request: account.seed(json.loads(request.get_data())),
        "/_keelson/census": lambda request: account.census(request.args["region"]),
        "/_keelson/authenticate": eks.review_token,
        "/_keelson/calls": lambda _: calls.CALLS,
        "/_keelson/egress": lambda _: trap.attempts,
        "/_keelson/lab": lambda request: lab.view(json.loads(request.get_data())),
    }

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        endpoint = endpoints.get(environ["PATH_INFO"])
        with turn:
            if not endpoint:
                return list(aws(environ, start_response))
            try:
                response = Response(json.dumps(endpoint(Request(environ))), mimetype="application/json")
            except Exception:  # noqa: BLE001 (the caller shows it)
                response = Response(traceback.format_exc(), status=500)
        return response(environ, start_response)

    return serve


def main() -> None:
    """Runs until it is killed."""
    for module in (account, addresses, buckets, fleets, machines, network):
        module.install()
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    trap = EgressTrap(LOOPBACK)
    threading.Thread(target=trap.serve_forever, daemon=True).start()
    server = make_server(LOOPBACK, 0, application(trap), threaded=True)
    print(json.dumps({"port": server.server_port, "proxyPort": trap.server_address[1]}), flush=True)
    server.serve_forever()


main()
