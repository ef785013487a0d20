"""AWS's policy evaluation logic, for one action on one resource. It reads nothing but its arguments."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from enum import IntEnum
from typing import cast

from .conditions import Context, Unjudgeable, listed
from .statements import Policy, Statement

__all__ = ["Need", "Policy", "Principal", "Statement", "Unjudgeable", "Verdict", "evaluate"]

# The types of policy, as AWS's error messages call them.
IDENTITY = "identity-based policy"
RESOURCE = "resource-based policy"
BOUNDARY = "permissions boundary"
SESSION = "session policy"


@dataclass(frozen=True)
class Principal:
    """A user, a role's session (with `role_arn`), or an AWS service (with `service`, and no policies)."""

    arn: str
    account: str
    policies: Sequence[Policy]
    boundary: Policy | None = None
    session: Sequence[Policy] = ()
    role_arn: str | None = None
    service: str | None = None
    # `service` is the ARN of an identity provider, which only a trust policy's Federated element can name.
    is_federated: bool = False


@dataclass(frozen=True)
class Need:
    """One action on one resource. A call may have several."""

    action: str
    resource: str
    context: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    resource_policy: Policy | None = None
    # Trust policies and key policies must allow the caller, as must the policy of another account's resource.
    needs_resource_policy: bool = False
    # Patterns of the keys that AWS would supply, and whose values the emulator does not know.
    unknown_keys: Collection[str] = ()
    # The account that owns the resource, if it is not the caller's.
    foreign_account: str | None = None


@dataclass(frozen=True)
class Verdict:
    """`statements` are those that allow, or those that deny explicitly. A denial has a `policy_type`."""

    allowed: bool
    explicit: bool = False
    policy_type: str = ""
    explanation: str = ""
    statements: Sequence[Statement] = ()


class Named(IntEnum):
    """How closely a resource-based policy names the caller."""

    NOT = 0
    ACCOUNT = 1
    ROLE = 2
    ITSELF = 3


def evaluate(principal: Principal, need: Need) -> Verdict:
    """Raises `Unjudgeable` only if what the emulator does not know could change the verdict."""
    worst = Evaluation(principal, need, hopeful=False)
    verdict = worst.decide()
    if verdict.allowed or not worst.doubts:
        return verdict
    best = Evaluation(principal, need, hopeful=True).decide()
    if best.allowed:
        raise Unjudgeable(worst.doubts[0])
    return best


class Evaluation:
    """One pass over the policies, which settles every doubt in the caller's favour if `hopeful`, and else against."""

    def __init__(self, principal: Principal, need: Need, hopeful: bool) -> None:
        self.principal = principal
        self.need = need
        self.hopeful = hopeful
        self.context = Context(need.context, need.unknown_keys)
        self.doubts: list[str] = []
        self.layers: dict[str, Sequence[Policy]] = {
            IDENTITY: principal.policies,
            RESOURCE: [need.resource_policy] if need.resource_policy else [],
            BOUNDARY: [principal.boundary] if principal.boundary else [],
            SESSION: principal.session,
        }

    def decide(self) -> Verdict:
        """Follows AWS's order: explicit denies, the resource's policy, and then the caller's own policies."""
        allows = {}
        for kind, policies in self.layers.items():
            found = [one for policy in policies for one in self._applying(policy, kind)]
            if denies := [one for one in found if one.denies]:
                return Verdict(False, True, kind, f"{denies[0]} denies it{denies[0].describe_conditions()}", denies)
            allows[kind] = found

        named = max((self._named(one) for one in allows[RESOURCE]), default=Named.NOT)
        if self.need.foreign_account:
            named = min(named, Named.ACCOUNT)
        must_be_named = self.need.needs_resource_policy or self.need.foreign_account or self.principal.service
        if must_be_named and named == Named.NOT:
            return self._implicit_deny(RESOURCE)
        if named < Named.ROLE and not allows[IDENTITY]:
            return self._implicit_deny(IDENTITY)
        for kind in (BOUNDARY, SESSION):
            if named < Named.ITSELF and self.layers[kind] and not allows[kind]:
                return self._implicit_deny(kind)
        return Verdict(True, statements=[one for found in allows.values() for one in found])

    def _applying(self, policy: Policy, kind: str) -> list[Statement]:
        if policy.document is None:
            self.doubts.append(f"the sandbox does not know what {policy.name} says")
            # Such a policy may allow anything. It is not taken to deny, or no other policy could ever settle a call.
            return [Statement(policy.name, "1", {"Effect": "Allow", "Principal": "*"}, False)] if self.hopeful else []
        covering = policy.covering(self.need.action)
        return [one for one in covering if (kind != RESOURCE or self._named(one)) and self._applies(one)]

    def _applies(self, statement: Statement) -> bool:
        try:
            covers = statement.covers_resource(self.need.resource, self.context)
            return covers and statement.unmet_condition(self.context) is None
        except Unjudgeable as error:
            self.doubts.append(f"{error}, which {statement} uses")
            return self.hopeful != statement.denies

    def _named(self, statement: Statement) -> Named:
        principal = self.principal
        element = statement.body.get("NotPrincipal", statement.body.get("Principal", {}))
        kinds = {"AWS": "*"} if element == "*" else cast(Mapping[str, object], element)
        own_kinds = ("Federated",) if principal.is_federated else ("AWS", "Service")
        names = {one for kind in own_kinds for one in listed(kinds.get(kind, []))}
        account = {principal.account, f"arn:{partition_of(principal)}:iam::{principal.account}:root"}
        levels = {Named.ITSELF: {principal.service or principal.arn}}
        if not principal.service:
            levels |= {Named.ACCOUNT: account, **({Named.ROLE: {principal.role_arn}} if principal.role_arn else {})}
        found = [level for level, aliases in levels.items() if "*" in names or names & aliases]
        if "NotPrincipal" not in statement.body:
            return max(found, default=Named.NOT)
        # NotPrincipal spares a caller only if it names its account and role too, and a Deny spares no bounded caller.
        spared = len(found) == len(levels) and not (statement.denies and principal.boundary)
        return Named.NOT if spared else Named.ITSELF

    def _implicit_deny(self, kind: str) -> Verdict:
        allowing = [one for policy in self.layers[kind] for one in policy.statements if not one.denies]
        ranked = [near for one in allowing if (near := self._nearness(one, kind))]
        if not ranked:
            return Verdict(False, False, kind, f"no {kind} allows it, and none has a statement for its service")
        _, statement, difference = max(ranked, key=lambda near: near[0])
        return Verdict(False, False, kind, f"no {kind} allows it; the nearest is {statement}, which {difference}")

    def _nearness(self, statement: Statement, kind: str) -> tuple[float, Statement, str] | None:
        """Scores a statement by how few of its elements stand in the way, and says which is the first of them."""
        action = self.need.action
        if not statement.covers_action(action):
            if "NotAction" in statement.body:
                return 1, statement, "excludes that action"
            service = action.partition(":")[0].lower()
            kin = [one for one in statement.actions if one.lower().startswith(f"{service}:")]
            scored = [(SequenceMatcher(None, action.lower(), one.lower()).ratio(), one) for one in kin]
            return (max(scored)[0], statement, f"allows {max(scored)[1]}") if scored else None
        if kind == RESOURCE and not self._named(statement):
            return 2, statement, "names another principal"
        try:
            if not statement.covers_resource(self.need.resource, self.context):
                return 3, statement, f"covers {statement.describe_resources()}"
            return 4, statement, f"requires {statement.unmet_condition(self.context)}"
        except Unjudgeable:
            return None


def partition_of(principal: Principal) -> str:
    """Returns the partition of a caller that has an ARN."""
    return principal.arn.split(":")[1] if principal.arn.startswith("arn:") else "aws"
