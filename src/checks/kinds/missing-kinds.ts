/** Objects and chart values whose custom kind is not served when `up` comes to them. */
import { groupOfVersion } from "../../cluster/addons/api-version.js";
import { formatPath } from "../../config/diagnostic.js";
import { closest, listOf } from "../../words.js";
import { isBuiltInGroup } from "../api/served.js";
import type { ContentRule, ContentSubject } from "../content.js";
import { at, describe } from "../objects/placed.js";
import { type Absence, chartsDefining, type KindUse } from "../offer/apis.js";
import type { Offer } from "../offer/offer.js";
import type { Finding } from "../rule.js";
import { awaitedBy, describeStep, type Step } from "./steps.js";
import { type WantedKind, wantedKinds } from "./wanted-kinds.js";

const LINKERD_GROUP = /^((policy|workload)\.)?linkerd\.io$/;
const GATEWAY_GROUP = "gateway.networking.k8s.io";

/** Whether the user has added anything that Keelson's own tests do not cover. */
export function hasUsersContent({ cluster }: Pick<ContentSubject, "cluster">): boolean {
  const { manifests, releases } = cluster;
  return manifests.length > 0 || releases.some(({ path, overridden }) => overridden || path[0] === "charts");
}

function adviseOrder(offer: Offer, user: Step, by: Step): string {
  if (by === user)
    return "Move the CRD into the chart's `crds` directory, or the object into a later chart or manifest.";
  if (awaitedBy(by, offer.apis().steps).has(user))
    return `Move the object into a manifest with \`after: [${by.name}]\`, because ${by.name} waits for ${user.name}.`;
  return `Add \`after: [${by.name}]\` to ${formatPath(user.path)}.`;
}

function adviseSource({ apiVersion, kind }: KindUse, kinds: readonly string[]): string {
  const group = groupOfVersion(apiVersion);
  if (group === GATEWAY_GROUP)
    return `Add a manifest with ${kinds.length > 0 ? "this kind's CRD from the Gateway API" : "the Gateway API's CRDs"}, and name it in \`after\`.`;
  const guess = closest(kind, kinds);
  if (guess) return `Did you mean ${guess}?`;
  if (LINKERD_GROUP.test(group) && kinds.length === 0) return "Add `linkerd: true` to the cluster file.";
  if (/^(acme\.)?cert-manager\.io$/.test(group) && kinds.length === 0)
    return "Add the key `certificates`, or add the chart cert-manager and name it in `after`.";
  const [chart] = chartsDefining(group, kind);
  return `Add ${chart ? `the chart ${chart}` : "the chart or the manifest that has the CRD"}, and name it in \`after\`.`;
}

/** `reason` completes a sentence that ends with the kind. */
function explain(offer: Offer, absence: Absence, use: KindUse, user: Step): { reason: string; advice: string } {
  if (absence.cause === "later") {
    const when = absence.by === user ? "only in the same release" : "only later";
    return {
      reason: `which ${describeStep(absence.by)} defines ${when}`,
      advice: adviseOrder(offer, user, absence.by),
    };
  }
  if (absence.cause === "version") {
    const { by, instead } = absence;
    return {
      reason: `which ${by ? describeStep(by) : "the running cluster"} does not define in that version`,
      advice: instead.length > 0 ? `Write ${listOf(instead, "or")}.` : "Serve that version in the CRD.",
    };
  }
  if (absence.cause === "undefined")
    return { reason: "which nothing in the cluster file defines", advice: adviseSource(use, absence.kinds) };
  const { step = user, needs = [] } = absence.definition;
  return {
    reason: `which ${describeStep(step)} defines only with ${formatPath(needs)}`,
    advice: `Set ${formatPath([...step.path, "values", ...needs])} to true.`,
  };
}

function findingOf(
  offer: Offer,
  absence: Absence,
  use: KindUse & Partial<WantedKind>,
  user: Step,
): Pick<Finding, "hint" | "severity" | "reads"> & { reason: string } {
  const { reason, advice } = explain(offer, absence, use, user);
  // A manifest's CRD is applied by force, so it has no version but those that it lists.
  const isOverwritten =
    absence.cause === "version" && absence.by?.kind === "manifest" && absence.by.index <= user.index;
  const isTooEarly = (absence.cause === "later" || user.isOwn) && offer.apis().knowsAllBefore(user);
  const fails = (use.otherwise ?? "fails") === "fails" && (isOverwritten || isTooEarly);
  const alternative = use.kind.endsWith("Monitor") ? `, or put the ${use.kind} in a manifest that comes after it` : "";
  const fix = user.isOwn
    ? `Keelson installs ${user.name} before your charts and manifests. Turn this on only once the cluster has the CRD${alternative}.`
    : advice;
  return {
    reason,
    hint: fails ? fix : `${fix} ${offer.mayExistElsewhere("the CRD")}`,
    severity: fails ? undefined : "warning",
    reads: [["charts"], ["manifests"], ["linkerd"], ["eks", "addons"]],
  };
}

/** The kinds that a release's values ask for in vain. What Helm has rendered outweighs the catalog. */
function unservedValues(offer: Offer, step: Step): [WantedKind, Absence][] {
  return wantedKinds(step).flatMap((wanted): [WantedKind, Absence][] => {
    const isRendered = step.objects.some(({ written }) => written.kind === wanted.kind);
    if (step.isSeen && !isRendered && wanted.otherwise !== "skips") return [];
    const absence = offer.apis().absenceOf(wanted, step);
    return absence ? [[isRendered ? { ...wanted, otherwise: "fails" } : wanted, absence]] : [];
  });
}

export const missingKindRules: readonly ContentRule[] = [
  {
    id: "kind/not-served",
    severity: "error",
    mayWarn: true,
    allowable: true,
    explanation:
      "An object of a custom kind needs its CRD first, in the version that the object names. Keelson installs its own releases, then EKS add-ons, charts and manifests, each by name unless `after` says otherwise. This is a warning while the CRD could come from outside the cluster file.",
    *find(subject) {
      if (!hasUsersContent(subject)) return;
      const { offer } = subject;
      for (const step of offer.apis().steps) {
        if (step.isOwn && !step.release?.overridden) continue;
        const reportedGroups = unservedValues(offer, step).map(([{ apiVersion }]) => apiVersion);
        const judged = new Set<string>();
        for (const placed of step.objects) {
          const { apiVersion, kind } = placed.written;
          const id = `${apiVersion} ${kind}`;
          if (judged.has(id)) continue;
          judged.add(id);
          if (isBuiltInGroup(groupOfVersion(apiVersion)) || reportedGroups.includes(apiVersion)) continue;
          const use = { apiVersion, kind, isHook: placed.source.kind === "release" && placed.source.isHook };
          const absence = offer.apis().absenceOf(use, step);
          if (!absence) continue;
          const { reason, ...finding } = findingOf(offer, absence, use, step);
          yield {
            ...at(placed, absence.cause === "version" ? "apiVersion" : "kind"),
            ...finding,
            message: `${describe(placed)} needs the kind ${kind} of ${apiVersion}, ${reason}`,
          };
        }
      }
    },
  },
  {
    id: "values/kind-not-served",
    severity: "error",
    mayWarn: true,
    allowable: true,
    explanation:
      "A value such as `serviceMonitor.enabled` makes a chart render a custom kind, whose CRD must be there first. Cilium and Linkerd are installed before any chart or manifest of yours. This is a warning while the CRD could come from outside the cluster file.",
    *find(subject) {
      if (!hasUsersContent(subject)) return;
      const { offer } = subject;
      for (const step of offer.apis().steps) {
        for (const [wanted, absence] of unservedValues(offer, step)) {
          const { reason, ...finding } = findingOf(offer, absence, wanted, step);
          const outcome = wanted.otherwise === "skips" ? ", so the chart leaves the object out" : "";
          yield {
            ...finding,
            path: [...step.path, "values", ...wanted.key],
            message: `With this value, ${describeStep(step)} needs the kind ${wanted.kind} of ${wanted.apiVersion}, ${reason}${outcome}`,
          };
        }
      }
    },
  },
];
