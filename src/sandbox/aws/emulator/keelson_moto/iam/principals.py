"""Tells from an access key who is calling, with which policies and which condition keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from moto.core.models import DEFAULT_ACCOUNT_ID as ACCOUNT
from moto.ec2.models.instances import Instance
from moto.iam.models import Role

from ..callers import is_user
from .evaluation import Need, Policy, Principal, Unjudgeable, evaluate
from .policies import backend, boundary_of, find_role, identity_policies, parsed, policy_of, short_name, trust_policy
from .profiles import find_instance, role_of
from .tags import Tags, tags_in

# The sandbox knows neither the account's organization nor the way by which a request would reach AWS.
SURROUNDINGS = ("aws:*OrgID", "aws:*OrgPaths", "aws:SourceIp", "aws:SourceVpc*", "aws:Vpc*", "aws:TokenIssueTime")
# Nor does it know who the user is, and how they signed in.
IDENTITY = (
    *("aws:PrincipalArn", "aws:PrincipalTag/*", "aws:PrincipalType", "aws:userid", "aws:username", "aws:MultiFactor*"),
    *("aws:SourceIdentity", "aws:FederatedProvider", "aws:Ec2InstanceSource*", "ec2:SourceInstanceARN"),
    *("ec2:RoleDelivery", "identitystore:*", "saml:*"),
)
OF_THE_ACCOUNT = {"aws:PrincipalAccount": ACCOUNT, "aws:PrincipalIsAWSService": "false"}


@dataclass(frozen=True)
class Caller:
    """`label` is for people. `name` is `user` or a role's short name, and `keys` come with each of its requests."""

    label: str
    name: str
    principal: Principal
    keys: Mapping[str, str] = field(default_factory=dict)
    unknown_keys: Sequence[str] = SURROUNDINGS
    instance: Instance | None = None


@dataclass
class User:
    """The rights of OpenTofu and Keelson. With `is_lenient`, other programs with the user's key get what they lack."""

    policies: Sequence[Policy]
    is_lenient: bool = False


@dataclass(frozen=True)
class Session:
    """A session of a role, from STS or EKS Pod Identity."""

    role_arn: str
    name: str
    tags: Tags
    policies: Sequence[Policy] = ()


class NoCredentials(Exception):
    """AWS would not know an access key. An empty `reason` says that nobody is to blame, as after a termination."""

    def __init__(self, label: str, reason: str = "") -> None:
        super().__init__(reason)
        self.label, self.reason = label, reason


UNRESTRICTED = policy_of("AdministratorAccess", {"Statement": {"Effect": "Allow", "Action": "*", "Resource": "*"}})
USER = User([UNRESTRICTED])
# By access key.
SESSIONS: dict[str, Session] = {}


def identify(key: str, partition: str) -> Caller:
    """Raises `NoCredentials` for a key that AWS would refuse."""
    if is_user(key):
        return the_user(partition)
    if key in SESSIONS:
        return in_session(SESSIONS[key], partition)
    if key.startswith("i-") and (instance := find_instance(key)):
        return on_instance(instance)
    for user in backend(partition).users.values():
        if any(one.access_key_id == key for one in user.access_keys):
            return stranger(f"the IAM user {user.name}", user.arn)
    raise NoCredentials(f"the access key {key}", "the account has no such access key")


def role_arn_of(key: str) -> str:
    """Returns the ARN of the role that an access key belongs to, or an empty string."""
    if key in SESSIONS:
        return SESSIONS[key].role_arn
    role = role_of(key)
    return role.arn if role else ""


def the_user(partition: str) -> Caller:
    """The user has the name that moto's sts:GetCallerIdentity reports."""
    principal = Principal(f"arn:{partition}:iam::{ACCOUNT}:user/moto", ACCOUNT, USER.policies)
    return Caller("the user", "user", principal, OF_THE_ACCOUNT, (*SURROUNDINGS, *IDENTITY))


def stranger(label: str, arn: str) -> Caller:
    """A caller whose policies the sandbox does not know."""
    return Caller(label, label, Principal(arn, arn.split(":")[4], [parsed(f"the policy of {label}", None)]))


def service(name: str) -> Caller:
    """An AWS service that assumes a role, such as `eks.amazonaws.com`."""
    keys = {"aws:PrincipalIsAWSService": "true", "aws:PrincipalServiceName": name, "aws:SourceAccount": ACCOUNT}
    return Caller(name, name, Principal(name, ACCOUNT, (), service=name), keys, (*SURROUNDINGS, "aws:SourceArn"))


def as_role(role: Role, session: str, tags: Tags | None = None, policies: Sequence[Policy] = ()) -> Caller:
    """A session of one of the account's roles."""
    arn = f"arn:{role.partition}:sts::{ACCOUNT}:assumed-role/{role.name}/{session}"
    keys = {
        **OF_THE_ACCOUNT,
        **{"aws:PrincipalArn": role.arn, "aws:PrincipalType": "AssumedRole", "aws:userid": f"{role.id}:{session}"},
        **{f"aws:PrincipalTag/{name}": value for name, value in {**tags_in(role.tags), **(tags or {})}.items()},
    }
    principal = Principal(arn, ACCOUNT, identity_policies(role), boundary_of(role), tuple(policies), role.arn)
    name = short_name(role)
    return Caller(f"the role {name} ({session})", name, principal, keys)


def in_session(session: Session, partition: str) -> Caller:
    """A role that the emulator lacks may well exist in a real account."""
    if role := find_role(partition, session.role_arn):
        return as_role(role, session.name, session.tags, session.policies)
    return stranger(f"the role {session.role_arn}", session.role_arn)


def on_instance(instance: Instance) -> Caller:
    """An instance has credentials only while it has a role that trusts EC2."""
    label = f"the instance {instance.id}"
    if instance.state == "terminated":
        raise NoCredentials(label)
    role = role_of(instance.id)
    if not role:
        raise NoCredentials(label, "it has no instance profile with a role")
    caller = as_role(role, instance.id)
    if reason := why_untrusted(role, service("ec2.amazonaws.com")):
        raise NoCredentials(caller.label, f"EC2 may not assume the role: {reason}")
    ec2 = instance.ec2_backend
    keys = {
        "ec2:SourceInstanceARN": f"arn:{role.partition}:ec2:{ec2.region_name}:{ACCOUNT}:instance/{instance.id}",
        "ec2:RoleDelivery": "2.0",
        "aws:Ec2InstanceSourceVpc": instance.vpc_id or "",
        "aws:Ec2InstanceSourcePrivateIPv4": instance.private_ip or "",
    }
    return replace(caller, keys={**caller.keys, **keys}, instance=instance)


def why_untrusted(role: Role, by: Caller) -> str:
    """Returns an empty string if the role's trust policy admits a service, or may."""
    try:
        verdict = evaluate(
            by.principal, Need("sts:AssumeRole", role.arn, by.keys, trust_policy(role), True, by.unknown_keys)
        )
    except Unjudgeable:
        return ""
    return "" if verdict.allowed else verdict.explanation
