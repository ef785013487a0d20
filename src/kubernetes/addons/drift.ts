import { isOwn, type Release } from "../../cluster/addons/release.js";
import type { Installed, ReleaseId } from "../../tools/helm-releases.js";
import type { KubernetesApi, KubernetesObject } from "../../tools/kubernetes.js";

type WithData = KubernetesObject & { readonly data?: Readonly<Record<string, string | null>> };

/** They end, and are cleared away. */
const SHORT_LIVED = ["Job", "Pod"];
const AT_ONCE = 8;

/**
 * What was done to a release's objects outside Helm: one that is gone, and in Keelson's own releases a ConfigMap that
 * was edited. Other edits cannot be told from the work of controllers, such as an autoscaler's.
 */
export async function findDrift(api: KubernetesApi, installed: Installed, release: Release): Promise<string[]> {
  const objects: WithData[] = installed.contents().objects.filter(({ kind = "" }) => !SHORT_LIVED.includes(kind));
  // A kill can come between the installation and the start of its hooks.
  if (
    release.detachHooks &&
    !(await api.get(`/api/v1/namespaces/${release.namespace}/secrets/${release.detachHooks.make}`))
  ) {
    objects.push(...installed.contents().hooks);
  }
  const drift: string[] = [];
  for (let start = 0; start < objects.length; start += AT_ONCE) {
    const batch = objects.slice(start, start + AT_ONCE).map((object) => driftOf(api, object, release, isOwn(release)));
    drift.push(...(await Promise.all(batch)).filter((found) => found !== undefined));
  }
  return drift;
}

async function driftOf(
  api: KubernetesApi,
  object: WithData,
  { namespace }: ReleaseId,
  own: boolean,
): Promise<string | undefined> {
  const path = await api.pathOf(object, namespace);
  const live = path === undefined ? undefined : await api.get<WithData>(path);
  if (!live) return `${object.kind} ${object.metadata.name} is gone`;
  const settings = own && object.kind === "ConfigMap" ? Object.entries(object.data ?? {}) : [];
  const edited = settings.some(([key, value]) => (live.data?.[key] ?? "").trim() !== String(value ?? "").trim());
  return edited ? `${object.kind} ${object.metadata.name} was edited` : undefined;
}
