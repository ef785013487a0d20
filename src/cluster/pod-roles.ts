import type { Path } from "../config/diagnostic.js";
import type { Spec } from "../config/schema/cluster.js";
import { compareText, sortedEntries } from "../words.js";
import type { Release } from "./addons/release.js";
import { distinct } from "./common.js";
import type { PodRole } from "./model.js";
import type { RoleName } from "./names.js";

export function resolvePodRoles({ podRoles, eks }: Spec): PodRole[] {
  const under = (parent: Path, written: Spec["podRoles"]): PodRole[] =>
    sortedEntries(written).map(([name, { namespace, serviceAccount, policies, statements = [], role }]) => ({
      name,
      path: [...parent, name],
      namespace,
      serviceAccount,
      policies: distinct(policies),
      statements,
      arn: role,
    }));
  const all = [...under(["eks", "podRoles"], eks?.podRoles), ...under(["podRoles"], podRoles)];
  return all.sort((a, b) => compareText(a.name, b.name));
}

/** A ServiceAccount whose pods get an IAM role. */
export interface PodIdentity {
  readonly role: RoleName;
  readonly namespace: string;
  readonly serviceAccount: string;
  /** Set for a role that exists already, which is then not among the cluster's roles. */
  readonly arn?: string | undefined;
}

/** The ServiceAccounts of the optional add-ons, and those that the user has given a role. */
export function podIdentities({
  releases,
  podRoles,
}: {
  readonly releases: readonly Release[];
  readonly podRoles: readonly PodRole[];
}): PodIdentity[] {
  return [
    ...releases.flatMap(({ role, namespace }) =>
      role ? { role: role.name, namespace, serviceAccount: role.serviceAccount } : [],
    ),
    ...podRoles.map(
      ({ name, namespace, serviceAccount, arn }): PodIdentity => ({
        role: `pod-${name}`,
        namespace,
        serviceAccount,
        arn,
      }),
    ),
  ];
}
