import type { ReleaseId } from "../../tools/helm-releases.js";

export const addressOf = ({ namespace, name }: ReleaseId): string => `release.${namespace}/${name}`;

export const isSameRelease = (one: ReleaseId, other: ReleaseId): boolean =>
  one.name === other.name && one.namespace === other.namespace;

export function findRelease<T extends ReleaseId>(releases: readonly T[], wanted: ReleaseId): T | undefined {
  return releases.find((one) => isSameRelease(one, wanted));
}
