"""Reads roles and policies from moto's IAM, and knows which of them only stand for something in the real account."""

import json
from collections.abc import Mapping
from functools import cache

from moto.core.models import DEFAULT_ACCOUNT_ID as ACCOUNT
from moto.iam.models import IAMBackend, InstanceProfile, Role, iam_backends

from .evaluation import Policy
from .tags import tags_in

# The ARNs and ids of what was seeded because a cluster file names it. Its real policy and tags are unknown.
PLACEHOLDERS: set[str] = set()
# The managed policies whose content the user has supplied, by ARN.
SUPPLIED: dict[str, Policy] = {}


def backend(partition: str) -> IAMBackend:
    """Returns the account's IAM."""
    iam: IAMBackend = iam_backends[ACCOUNT][partition]
    return iam


@cache
def parsed(name: str, text: str | None) -> Policy:
    """Returns the same object for the same text, so that its index is built once. Without a text it is unknown."""
    return Policy(name, None if text is None else json.loads(text))


def policy_of(name: str, document: Mapping[str, object]) -> Policy:
    """Like `parsed`, for a document."""
    return parsed(name, json.dumps(document))


def managed(partition: str, arn: str) -> Policy:
    """Returns the default version of a managed policy."""
    if arn in SUPPLIED:
        return SUPPLIED[arn]
    policy = backend(partition).managed_policies.get(arn)
    if not policy or arn in PLACEHOLDERS:
        return parsed(arn, None)
    return parsed(policy.name, next(one.document for one in policy.versions if one.is_default))


def identity_policies(role: Role) -> tuple[Policy, ...]:
    """Returns a role's inline and attached policies."""
    if role.arn in PLACEHOLDERS:
        return (parsed(f"the policies of {role.name}", None),)
    inline = (parsed(name, text) for name, text in role.policies.items())
    return (*inline, *(managed(role.partition, arn) for arn in role.managed_policies))


def boundary_of(role: Role) -> Policy | None:
    """Returns a role's permissions boundary."""
    return managed(role.partition, role.permissions_boundary_arn) if role.permissions_boundary_arn else None


def trust_policy(role: Role) -> Policy:
    """Returns the policy that says who may assume a role."""
    text = None if role.arn in PLACEHOLDERS else role.assume_role_policy_document
    return parsed(f"the trust policy of {short_name(role)}", text)


def find_role(partition: str, name: str) -> Role | None:
    """Finds a role by its name or its ARN."""
    return next((one for one in backend(partition).roles.values() if name in (one.name, one.arn)), None)


def find_profile(partition: str, name: str) -> InstanceProfile | None:
    """Finds an instance profile by its name or its ARN."""
    return next((one for one in backend(partition).instance_profiles.values() if name in (one.name, one.arn)), None)


def short_name(role: Role) -> str:
    """Returns Keelson's name for one of a cluster's roles, such as `control-plane`, and any other role's own name."""
    kind, _, name = tags_in(role.tags).get("keelson/address", "").partition(".")
    return name.replace("_", "-") if kind == "aws_iam_role" else role.name
