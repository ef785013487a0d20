import type { Path } from "../config/diagnostic.js";
import type { Spec } from "../config/schema/cluster.js";
import { sortedEntries } from "../words.js";
import type { Release } from "./addons/release.js";
import { distinct } from "./common.js";
import type { PodRole } from "./model.js";
import type { RoleName } from "./names.js";

export function resolvePodRoles({ podRoles, eks }: Spec): PodRole[] {
  const under = (parent: Path, written: Spec["podRoles"]): PodRole[] =>
    sortedEntries(written).map(([name, role]) => ({
      name,
      path: [...parent, name],
      ...role,
      policies: distinct(role.policies),
    }));
  return [...under(["eks", "podRoles"], eks?.podRoles), ...under(["podRoles"], podRoles)];
}

/** A ServiceAccount whose pods get an IAM role. */
export interface PodIdentity {
  readonly role: RoleName;
  readonly namespace: string;
  readonly serviceAccount: string;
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
      ({ name, namespace, serviceAccount }): PodIdentity => ({ role: `pod-${name}`, namespace, serviceAccount }),
    ),
  ];
}
