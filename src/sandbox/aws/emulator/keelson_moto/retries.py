"""Makes a request that an SDK retries take effect only once. AWS uses client tokens for that, which moto ignores."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.wrappers import Request, Response

REMEMBERED = 256


def once(application: WSGIApplication) -> WSGIApplication:
    """Replays the response to a call that has succeeded. Every attempt at one call has the same invocation id."""
    answers: dict[str, Response] = {}

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        call = environ.get("HTTP_AMZ_SDK_INVOCATION_ID", "")
        if call in answers:
            # A client that is still sending its body would mistake an early response for a broken connection.
            Request(environ).get_data()
        answer = answers.get(call) or Response.from_app(application, environ, buffered=True)
        if call and answer.status_code < 300:
            answers[call] = answer
            if len(answers) > REMEMBERED:
                del answers[next(iter(answers))]
        start_response(answer.status, answer.headers.to_wsgi_list())
        return answer.iter_encoded()

    return serve
