"""Stands between a call and the emulator, and answers as AWS does if the caller may not make it."""

from werkzeug.wrappers import Response

from ..callers import ADMINISTRATOR
from ..calls import Call
from . import policies, profiles, sessions
from .boundaries import cut_off
from .errors import DRY_RUN, respond, unknown_key
from .hearing import Hearing, is_lenient_to
from .journal import JOURNAL, Denial, Unjudged
from .principals import NoCredentials, identify
from .public_access import answer_anonymous_read
from .requirements import Invalid, Underivable, action_of
from .services import derive, s3

READS = ("Describe", "Get", "List")


def refuse(call: Call) -> Response | None:
    """Returns AWS's answer, or None if the call may go on to the emulator."""
    if call.service in ("autoscaling", "ec2") and not call.operation.startswith(READS):
        profiles.note_launches()
    if call.key == ADMINISTRATOR:
        return None
    if not call.key:
        if answer := answer_anonymous_read(call):
            JOURNAL.judged_calls += 1
            return answer
        JOURNAL.unjudged[Unjudged("an anonymous caller", call.operation or call.request.path, "it is not signed")] += 1
        return None
    try:
        hearing = Hearing(call, identify(call.key, call.partition))
    except NoCredentials as error:
        return refuse_credentials(call, error)
    try:
        hear(hearing)
    except Invalid as error:
        return respond(call, error.refusal)
    hearing.close()
    if not hearing.refusals:
        return respond(call, DRY_RUN) if call.is_dry_run else None
    if action_of(call) == "s3:DeleteObjects":
        return s3.delete_allowed_objects(call, hearing.refusals)
    return respond(call, hearing.refusals[0][1])


def hear(hearing: Hearing) -> None:
    """Judges all that can be derived of a call."""
    try:
        for requirement in derive(hearing.call, hearing.caller):
            hearing.judge(requirement)
    except Invalid:
        raise
    except Underivable as error:
        hearing.judge_underived(str(error))
    except Exception as error:  # noqa: BLE001 (moto answers a malformed call, and the report shows the rest)
        hearing.leave_unjudged(hearing.caller, action_of(hearing.call), f"the sandbox cannot read the call: {error!r}")


def refuse_credentials(call: Call, error: NoCredentials) -> Response | None:
    """The user's own OpenTofu files may have a real access key, which only AWS knows."""
    if is_lenient_to(call) and not call.key.startswith("i-"):
        JOURNAL.unjudged[Unjudged(error.label, action_of(call), "the sandbox does not know whose key it is")] += 1
        return None
    if error.reason:
        JOURNAL.judged_calls += 1
        JOURNAL.denied[Denial(error.label, action_of(call), "*", error.reason)] += 1
    return respond(call, unknown_key(call))


def observe(call: Call) -> None:
    """Learns from a call that the emulator has answered."""
    if action_of(call) == "sts:AssumeRole":
        sessions.note_assumed_role(call)
    if call.service == "iam" and not call.operation.startswith(READS):
        for role in policies.backend(call.partition).roles.values():
            JOURNAL.note_policies(policies.short_name(role), policies.identity_policies(role))
            JOURNAL.outside_boundary |= dict.fromkeys(cut_off(role), 1)
