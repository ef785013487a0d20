"""Issues the credentials of roles' sessions: those of sts:AssumeRole, and those of EKS Pod Identity."""

import json
import time
from base64 import urlsafe_b64decode
from dataclasses import dataclass

from moto.core.models import DEFAULT_ACCOUNT_ID as ACCOUNT
from moto.sts.models import sts_backends
from werkzeug.wrappers import Response

from .. import eks
from ..calls import Call, Params
from .errors import Refusal, respond
from .evaluation import Policy
from .policies import managed, parsed
from .principals import SESSIONS, Session
from .tags import tags_in

POD_AUDIENCE = "pods.eks.amazonaws.com"
POD_SESSION_SECONDS = 6 * 3600


def session_policies(call: Call) -> list[Policy]:
    """Returns the policies by which a caller limits the session that it asks for."""
    params = call.params
    inline = [parsed("the session policy", params["Policy"])] if "Policy" in params else []
    return [*inline, *(managed(call.partition, one["arn"]) for one in params.get("PolicyArns", []))]


def note_assumed_role(call: Call) -> None:
    """moto has issued the key, and keeps neither the session's tags nor its managed policies."""
    params = call.params
    arn = params.get("RoleArn", "")
    issued = sts_backends[arn.split(":")[4]][call.partition].assumed_roles if ":role/" in arn else []
    if issued and issued[-1].access_key_id not in SESSIONS:
        session = Session(arn, params["RoleSessionName"], tags_in(params.get("Tags")), session_policies(call))
        SESSIONS[issued[-1].access_key_id] = session


@dataclass(frozen=True)
class PodIdentity:
    """The association of a pod's ServiceAccount, and the session that the pod gets."""

    association: Params
    session: Session


def account_tags(call: Call, name: str, association: Params) -> dict[str, str]:
    """Returns the session tags that all pods of an association in a cluster have."""
    return {
        "eks-cluster-arn": call.arn(f"cluster/{name}", "eks"),
        "eks-cluster-name": name,
        "kubernetes-namespace": association.get("namespace", ""),
        "kubernetes-service-account": association.get("serviceAccount", ""),
    }


def pod_identity(call: Call) -> PodIdentity | Refusal:
    """Reads the ServiceAccount's token, without checking its signature."""
    name = call.params["clusterName"]
    try:
        claims = json.loads(urlsafe_b64decode(f"{call.params['token'].split('.')[1]}=="))
        about = claims["kubernetes.io"]
        namespace, account, pod = about["namespace"], about["serviceaccount"]["name"], about["pod"]
        is_valid = POD_AUDIENCE in claims["aud"]
    except (LookupError, ValueError):
        is_valid = False
    if not is_valid:
        return Refusal(400, "InvalidTokenException", f"The token is not a pod's token for {POD_AUDIENCE}.")
    cluster = eks.CLUSTERS.get(name)
    for one in cluster.parts["pod-identity-associations"].values() if cluster else []:
        if (one["namespace"], one["serviceAccount"]) == (namespace, account):
            tags = account_tags(call, name, one) | {
                "kubernetes-pod-name": pod["name"],
                "kubernetes-pod-uid": pod["uid"],
            }
            session = Session(
                str(one["roleArn"]), f"eks-{name}-{pod['name']}", {} if one.get("disableSessionTags") else tags
            )
            return PodIdentity(one, session)
    message = "The token included in the request has no service account role association for it."
    return Refusal(404, "ResourceNotFoundException", message)


def serve_pod_identity(call: Call) -> Response:
    """Answers eks-auth:AssumeRoleForPodIdentity, which moto lacks."""
    found = pod_identity(call)
    if isinstance(found, Refusal):
        return respond(call, found)
    session, association = found.session, found.association
    sts = sts_backends[ACCOUNT][call.partition]
    role = sts.assume_role(call.region, session.name, session.role_arn, "", POD_SESSION_SECONDS, "")
    SESSIONS[role.access_key_id] = session
    answer = {
        "subject": {name: association[name] for name in ("namespace", "serviceAccount")},
        "audience": POD_AUDIENCE,
        "podIdentityAssociation": {name: association[name] for name in ("associationArn", "associationId")},
        "assumedRoleUser": {"arn": role.arn, "assumeRoleId": role.user_id},
        "credentials": {
            "accessKeyId": role.access_key_id,
            "secretAccessKey": role.secret_access_key,
            "sessionToken": role.session_token,
            "expiration": int(time.time()) + POD_SESSION_SECONDS,
        },
    }
    return Response(json.dumps(answer), mimetype="application/json")
