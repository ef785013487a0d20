"""Answers sts:AssumeRoleWithWebIdentity, whose only credential is the token. moto would accept any token."""

import re
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, tostring

from moto.core.models import DEFAULT_ACCOUNT_ID as ACCOUNT
from moto.sts.models import sts_backends
from werkzeug.wrappers import Response

from ..calls import WEB_IDENTITY, Call, Params
from .errors import Refusal, respond
from .evaluation import Need, Principal, Unjudgeable, evaluate
from .hearing import request_keys
from .identity_tokens import Identity, Refused, verify
from .journal import JOURNAL, Unjudged
from .policies import PLACEHOLDERS, find_role, trust_policy
from .principals import SESSIONS, SURROUNDINGS, Session
from .sessions import session_policies

ACTION = f"sts:{WEB_IDENTITY}"
# AWS has no such header. The rehearsal's step shows it.
CAUSE_HEADER = "x-keelson-cause"
PATTERNS = {
    "RoleArn": r"arn:[a-z-]+:iam::\d{12}:role/.+",
    "RoleSessionName": r"[\w+=,.@-]{2,64}",
    "WebIdentityToken": r"(?s).{4,20000}",
}
SHORTEST_SECONDS, DEFAULT_SECONDS = 900, 3600
NOT_AUTHORIZED = Refusal(403, "AccessDenied", f"Not authorized to perform {ACTION}")


def serve(call: Call) -> Response:
    """A refusal is not listed among the denials, because a rehearsal also offers tokens that must be refused."""
    params = call.params
    try:
        for name, pattern in PATTERNS.items():
            if not re.fullmatch(pattern, params.get(name, "")):
                raise Refused(Refusal(400, "ValidationError", f"Value at '{name}' failed to satisfy constraint"))
        identity = verify(call.partition, params["WebIdentityToken"].strip())
        require_trust(call, identity)
    except Unjudgeable as error:
        JOURNAL.unjudged[Unjudged(identity.subject, ACTION, str(error))] += 1
    except Refused as error:
        JOURNAL.judged_calls += 1
        response = respond(call, error.refusal)
        response.headers[CAUSE_HEADER] = quote(f"{error.refusal.code}: {error}")
        return response
    else:
        JOURNAL.judged_calls += 1
    return issue(call, identity)


def require_trust(call: Call, identity: Identity) -> None:
    """Raises `Refused`, or `Unjudgeable` for a role that may exist in the real account."""
    params, provider = call.params, identity.provider
    arn = params["RoleArn"]
    if arn in PLACEHOLDERS or arn.split(":")[4] != ACCOUNT:
        raise Unjudgeable(f"the sandbox does not know what the trust policy of {arn} says")
    role = find_role(call.partition, arn)
    if not role:
        raise Refused(NOT_AUTHORIZED, f"the role {arn} does not exist")
    keys = {
        **request_keys(call.region),
        f"{provider.url}:sub": identity.subject,
        f"{provider.url}:aud": identity.audience,
        "aws:FederatedProvider": provider.arn,
        "sts:RoleSessionName": params["RoleSessionName"],
    }
    need = Need(ACTION, arn, keys, trust_policy(role), True, SURROUNDINGS)
    verdict = evaluate(Principal(provider.arn, ACCOUNT, (), service=provider.arn, is_federated=True), need)
    if not verdict.allowed:
        raise Refused(NOT_AUTHORIZED, verdict.explanation)
    longest = int(role.max_session_duration or DEFAULT_SECONDS)
    if not SHORTEST_SECONDS <= params.get("DurationSeconds", DEFAULT_SECONDS) <= longest:
        message = f"DurationSeconds must be between {SHORTEST_SECONDS} and the role's MaxSessionDuration, {longest}."
        raise Refused(Refusal(400, "ValidationError", message))


def issue(call: Call, identity: Identity) -> Response:
    """Opens the session, whose calls the gate then judges by the role's policies."""
    params = call.params
    arn, name = params["RoleArn"], params["RoleSessionName"]
    seconds = params.get("DurationSeconds", DEFAULT_SECONDS)
    role = sts_backends[ACCOUNT][call.partition].assume_role(call.region, name, arn, "", seconds, "")
    SESSIONS[role.access_key_id] = Session(arn, name, {}, session_policies(call))
    result = {
        "Credentials": {
            "AccessKeyId": role.access_key_id,
            "SecretAccessKey": role.secret_access_key,
            "SessionToken": role.session_token,
            "Expiration": role.expiration.strftime("%Y-%m-%dT%H:%M:%SZ"),
        },
        "AssumedRoleUser": {"Arn": role.arn, "AssumedRoleId": role.user_id},
        "SubjectFromWebIdentityToken": identity.subject,
        "Audience": identity.audience,
        "Provider": identity.provider.arn,
    }
    root = Element(f"{WEB_IDENTITY}Response", xmlns="https://sts.amazonaws.com/doc/2011-06-15/")
    add_fields(root, {f"{WEB_IDENTITY}Result": result})
    return Response(tostring(root), mimetype="text/xml")


def add_fields(parent: Element, fields: Params) -> None:
    """Writes nested mappings as XML."""
    for name, value in fields.items():
        if isinstance(value, str):
            SubElement(parent, name).text = value
        else:
            add_fields(SubElement(parent, name), value)
