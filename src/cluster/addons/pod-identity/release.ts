import { podIdentities, resolvePodRoles } from "../../pod-roles.js";
import type { AddonContext } from "../context.js";
import { fromOutput, outputsIn } from "../output-values.js";
import { policyApiVersion } from "../pod-identity-flags.js";
import { OPTIONAL_RELEASE, objectsRelease, type Release } from "../release.js";
import { admissionPolicy } from "./policy.js";
import { webhook } from "./webhook.js";

/**
 * A change reaches the API server's admission some time after it is stored. So that `up` can tell when, a ServiceAccount
 * that no pod uses has the list of all roles in place of an ARN. Its annotation has the same list, as it is stored.
 */
export const PROBE = {
  namespace: "kube-system",
  accountOf: (release: string): string => `${release}-probe`,
  annotation: "keelson/pod-roles",
};

export function injectsRoles({ name, own }: Pick<Release, "name" | "own">): boolean {
  return own === true && (name === OPTIONAL_RELEASE.podIdentity || name === OPTIONAL_RELEASE.podIdentityWebhook);
}

/**
 * On kubeadm, the release that gives pods their roles. The policy and the webhook are different releases, so that an
 * upgrade to 1.34 uninstalls the webhook only after the policy is in effect.
 */
export function podIdentity(context: AddonContext, addons: readonly Release[]): Release[] {
  const { spec, version, controlPlane } = context;
  const podRoles = resolvePodRoles(spec);
  const identities = podIdentities({ releases: addons, podRoles });
  if (spec.kubernetes.distribution !== "kubeadm" || !spec.aws || identities.length === 0) return [];

  const apiVersion = policyApiVersion(version);
  const name = apiVersion ? OPTIONAL_RELEASE.podIdentity : OPTIONAL_RELEASE.podIdentityWebhook;
  const entries = identities.map(({ role, namespace, serviceAccount, arn }): [string, string] => [
    `${namespace}/${serviceAccount}`,
    arn ?? fromOutput("role_arns", role),
  ]);
  const list = entries.map((entry) => entry.join(" ")).join("\n");
  const probe = { name: PROBE.accountOf(name), namespace: PROBE.namespace, annotations: { [PROBE.annotation]: list } };
  const roles = Object.fromEntries([...entries, [`${probe.namespace}/${probe.name}`, list]]);
  const injection = { name, region: spec.aws.region, roles };
  const path = addons.find(({ role }) => role && podRoles.length === 0)?.path ?? ["podRoles"];
  const release = objectsRelease(name, path, "workloads", [
    ...(apiVersion ? admissionPolicy(injection, apiVersion) : webhook(injection, controlPlane?.members.length ?? 1)),
    { apiVersion: "v1", kind: "ServiceAccount", metadata: probe, automountServiceAccountToken: false },
  ]);
  return [{ ...release, own: true, outputs: outputsIn(release.values) }];
}

/** Reads the annotation of the probe's ServiceAccount: each role's ARN, by `<namespace>/<ServiceAccount>`. */
export function parseRoleList(list: string): Map<string, string> {
  return new Map(list.split("\n").map((line) => line.split(" ") as [string, string]));
}
