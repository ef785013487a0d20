"""Judges the requirements of one call, and writes the verdicts to the journal."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from moto.core.models import DEFAULT_ACCOUNT_ID as ACCOUNT

from ..calls import HOME_REGIONS, Call
from .conditions import is_like
from .errors import Refusal, not_authorized
from .evaluation import RESOURCE, Need, Statement, Unjudgeable, Verdict, evaluate
from .journal import JOURNAL, Denial, Unjudged
from .principals import USER, Caller
from .requirements import Requirement, action_of, need

GLOBAL_SERVICES = ("iam", "route53")
OTHER_ACCOUNT = re.compile(rf"\b(?!{ACCOUNT})\d{{12}}\b")
# A user, a role, or an account that is not the emulator's and so may be the real one.
MAYBE_THE_USER = re.compile(rf":user/|:role/|{OTHER_ACCOUNT.pattern}")


def request_keys(region: str) -> dict[str, str]:
    """The keys of every request. On AWS it would have come over TLS."""
    now = datetime.now(UTC)
    return {
        "aws:RequestedRegion": region,
        "aws:SecureTransport": "true",
        "aws:ViaAWSService": "false",
        "aws:CurrentTime": now.isoformat(timespec="seconds"),
        "aws:EpochTime": str(int(now.timestamp())),
    }


def completed(one: Need, caller: Caller, keys: Mapping[str, str]) -> Need:
    """Adds the keys of the request and of the caller to a need."""
    context = {**keys, **caller.keys, **one.context}
    return replace(one, context=context, unknown_keys=(*one.unknown_keys, *caller.unknown_keys))


def decide(caller: Caller, needs: Sequence[Need]) -> Verdict:
    """Allows if one of the needs is allowed, and else returns the verdict on the first. Raises `Unjudgeable`."""
    first, *others = needs
    try:
        verdict = evaluate(caller.principal, first)
    except Unjudgeable:
        if others and (other := decide(caller, others)).allowed:
            return other
        raise
    if not verdict.allowed and others and (other := decide(caller, others)).allowed:
        return other
    if caller.name == "user" and verdict.policy_type == RESOURCE and not verdict.explicit and names_people(first):
        raise Unjudgeable(
            "the resource's policy names certain principals, and the sandbox does not know who the user is"
        )
    if verdict.policy_type == RESOURCE and verdict.explicit and all(map(spares_an_account, verdict.statements)):
        raise Unjudgeable(f"{verdict.statements[0]} depends on an account's id, and the sandbox does not know yours")
    return verdict


def spares_an_account(denying: Statement) -> bool:
    """Whether a Deny might not apply in the user's real account."""
    return bool(OTHER_ACCOUNT.search(str([denying.body.get(one) for one in ("Condition", "NotPrincipal")])))


def names_people(one: Need) -> bool:
    """Whether the resource's policy allows the action to someone who may be the user."""
    statements = one.resource_policy.covering(one.action) if one.resource_policy else []
    principals = [str(each.body.get("Principal")) for each in statements if not each.denies]
    return any(map(MAYBE_THE_USER.search, principals))


def is_lenient_to(call: Call) -> bool:
    """Keelson's own clients never get more than the user's policies allow."""
    return USER.is_lenient and "app/keelson-sandbox" not in call.request.headers.get("User-Agent", "")


class Hearing:
    """`refusals` holds AWS's answer to each requirement that is denied."""

    def __init__(self, call: Call, caller: Caller) -> None:
        self.call = call
        self.caller = caller
        self.refusals: list[tuple[Need, Refusal]] = []
        self._unjudged: list[Unjudged] = []
        region = HOME_REGIONS.get(call.partition, call.region) if call.service in GLOBAL_SERVICES else call.region
        self._keys = request_keys(region) | {"aws:UserAgent": call.request.headers.get("User-Agent", "")}

    def judge(self, requirement: Requirement) -> None:
        """Judges one requirement."""
        caller = requirement.actor or self.caller
        wanted = requirement.need
        needs = [completed(one, caller, self._keys) for one in (wanted, requirement.alternative) if one]
        try:
            verdict = decide(caller, needs)
        except Unjudgeable as error:
            if not requirement.is_moot:
                self.leave_unjudged(caller, wanted.action, str(error))
                JOURNAL.note_passed(caller, wanted, needs)
            return
        if verdict.allowed:
            JOURNAL.note_passed(caller, wanted, needs)
        elif requirement.doubt:
            self.leave_unjudged(caller, wanted.action, f"{verdict.explanation}; but {requirement.doubt}")
        else:
            self._deny(requirement, caller, verdict)

    def judge_underived(self, reason: str) -> None:
        """Whatever IAM checks for a call, it is denied if the caller has no statement for the service."""
        action = action_of(self.call)
        service = action.partition(":")[0]
        policies = self.caller.principal.policies
        statements = [one for policy in policies for one in policy.statements if not one.denies]
        may_be_allowed = any(policy.document is None for policy in policies) or any(
            "NotAction" in one.body or any(is_like(service, each.lower().partition(":")[0]) for each in one.actions)
            for one in statements
        )
        if may_be_allowed or not self.call.operation:
            self.leave_unjudged(self.caller, action, reason)
        else:
            self.judge(Requirement(need(action)))

    def leave_unjudged(self, caller: Caller, action: str, reason: str) -> None:
        """Lets an action through, and lists it unless the call is denied for another."""
        self._unjudged.append(Unjudged(caller.label, action, reason))

    def close(self) -> None:
        """Counts the call as judged, or lists each of its unjudged actions once."""
        if self.refusals or not self._unjudged:
            JOURNAL.judged_calls += 1
        else:
            JOURNAL.unjudged.update(dict.fromkeys(self._unjudged, 1))

    def _deny(self, requirement: Requirement, caller: Caller, verdict: Verdict) -> None:
        wanted = requirement.need
        denial = Denial.of(caller, wanted, verdict)
        if caller.name == "user" and not verdict.explicit and is_lenient_to(self.call):
            JOURNAL.to_add[denial] += 1
            return
        if not requirement.is_routine and not self.call.is_dry_run:
            JOURNAL.denied[denial] += 1
        refusal = requirement.refusal or not_authorized(self.call, caller.principal.arn, wanted, verdict)
        self.refusals.append((wanted, refusal))
