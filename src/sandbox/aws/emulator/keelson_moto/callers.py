"""Who calls, and what they may do. In a lab, a machine's access key is its instance id. Any other key may do all."""

import json
import re
from fnmatch import fnmatchcase

from moto.core.models import DEFAULT_ACCOUNT_ID as ACCOUNT
from moto.ec2.models import ec2_backends
from moto.iam.models import Role


def access_key(signature: str) -> str:
    """From an Authorization header."""
    match = re.search(r"Credential=([^/]*)", signature)
    return match[1] if match else ""


def role_of(key: str) -> Role | None:
    """That of the machine with this key."""
    for ec2 in dict.values(ec2_backends[ACCOUNT]):
        if association := ec2.iam_instance_profile_associations.get(key):
            return next(iter(association.iam_instance_profile.roles), None)
    return None


def allows(key: str, action: str, resource: str) -> bool:
    """Judges the actions and resources of a machine's inline policies. It knows no conditions."""
    if not key.startswith("i-"):
        return True
    role = role_of(key)
    statements = [one for text in (role.policies.values() if role else []) for one in json.loads(text)["Statement"]]
    effects = {one["Effect"] for one in statements if fits(action, one["Action"]) and fits(resource, one["Resource"])}
    return effects == {"Allow"}


def fits(name: str, patterns: str | list[str]) -> bool:
    """Whether one of a statement's patterns covers the name."""
    return any(fnmatchcase(name, pattern) for pattern in ([patterns] if isinstance(patterns, str) else patterns))
