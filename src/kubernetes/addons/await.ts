import type { Release } from "../../cluster/addons/release.js";
import type { Run } from "../../engine/run.js";
import { KeelsonError, messageOf } from "../../errors.js";
import type { Condition, KubernetesApi } from "../../tools/kubernetes.js";
import { poll } from "../../tools/poll.js";
import { explainTrouble, type Lagging, laggingWorkloads } from "../../tools/workloads.js";
import { listOf } from "../../words.js";

/** Waits until the releases' workloads have rolled out, and then for the CRDs that those create. */
export async function awaitReleases(
  run: Run,
  api: KubernetesApi,
  releases: readonly Release[],
  seconds: number,
): Promise<void> {
  let outstanding: string[] = [];
  const look = async (): Promise<string[]> => {
    const lagging = await laggingWorkloads(api, releases);
    if (lagging.length > 0) return lagging.map(({ summary }) => summary);
    const crds = releases.flatMap(({ createsCrds = [] }) => createsCrds);
    const established = await Promise.all(crds.map((name) => isEstablished(api, name)));
    return crds.flatMap((name, index) => (established[index] ? [] : [`the CRD ${name} is not established`]));
  };
  const done = await poll(
    async () => {
      outstanding = await look().catch((error: unknown) => [messageOf(error)]);
      if (outstanding[0]) run.emit({ type: "waiting", message: outstanding[0] });
      return outstanding.length === 0 || undefined;
    },
    { milliseconds: seconds * 1000, interval: 2000, signal: run.signal },
  );
  if (done) return;
  const lagging = await laggingWorkloads(api, releases).catch(() => []);
  const names = lagging.length > 0 ? lagging.map(({ release }) => release) : releases.map(({ name }) => name);
  const lines = lagging.length > 0 ? await describeLagging(api, lagging) : outstanding;
  const message = `${listOf([...new Set(names)])} did not become ready within ${seconds} s:\n  ${lines.join("\n  ")}`;
  throw new KeelsonError(message, "Remove the cause, and run `keelson up` again.");
}

/** Each workload, with the pods and events that explain it. */
export async function describeLagging(api: KubernetesApi, lagging: readonly Lagging[]): Promise<string[]> {
  const lines = lagging.map(async ({ summary, namespace, name }) => [
    summary,
    ...(await explainTrouble(api, namespace, [name])),
  ]);
  return [...new Set((await Promise.all(lines)).flat())];
}

async function isEstablished(api: KubernetesApi, name: string): Promise<boolean> {
  const crd = await api.get<{ status?: { conditions?: Condition[] | null } }>(
    `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${name}`,
  );
  return crd?.status?.conditions?.some(({ type, status }) => type === "Established" && status === "True") ?? false;
}
