/** The online rules as a first `up` applies them. */

import type { Diagnostic } from "../config/diagnostic.js";
import type { Project } from "../config/load.js";
import { FailedLookup } from "./account-facts.js";
import { applyRules, inFileOrder } from "./diagnose.js";
import type { OnlineSubject } from "./online.js";
import { type HostedZoneSubject, hostedZoneRule } from "./online-dns.js";
import { onlineRuleSets } from "./online-rules.js";
import { vpcLayoutRule } from "./online-vpc.js";
import type { Rule } from "./rule.js";

/** Only what is certain to fail is an error here. Pinning applies the rule about an existing VPC's layout on every run. */
export function diagnoseFirstUp(project: Project, subject: OnlineSubject): Diagnostic[] {
  const { vpc } = subject.facts;
  const vpcRules = onlineRuleSets()
    .vpc.filter((rule) => rule !== vpcLayoutRule)
    .flatMap(byCertainty);
  return inFileOrder(
    [
      ...applyRules(onlineRuleSets().account.flatMap(byCertainty), subject, project),
      ...(vpc && !(vpc instanceof FailedLookup) ? applyRules(vpcRules, { ...subject, vpc }, project) : []),
    ],
    project,
  );
}

export function diagnoseNewZone(project: Project, subject: HostedZoneSubject): Diagnostic[] {
  return inFileOrder([...applyRules([hostedZoneRule], subject, project)], project);
}

function byCertainty<S>(rule: Rule<S>): Rule<S>[] {
  const findings = (doubtful: boolean) => (subject: S) =>
    [...rule.find(subject)].filter((finding) => (finding.doubtful ?? false) === doubtful);
  return [
    { ...rule, find: findings(false) },
    { ...rule, severity: "warning", find: findings(true) },
  ];
}
