import type { Release } from "../cluster/addons/release.js";
import type { Run } from "../engine/run.js";
import { pending, waitFor } from "../engine/wait-for.js";
import { failure } from "../errors.js";
import type { Condition, KubernetesApi } from "../tools/kubernetes.js";
import { explainTrouble, type Lagging, laggingWorkloads } from "../tools/workloads.js";
import { listOf } from "../words.js";

/** Waits until the releases' workloads have rolled out, and then for the CRDs that those workloads create. */
export async function awaitReleases(
  run: Run,
  api: KubernetesApi,
  releases: readonly Release[],
  seconds: number,
): Promise<void> {
  let lagging: Lagging[] = [];
  await waitFor(run, {
    seconds,
    async look() {
      lagging = await laggingWorkloads(api, releases);
      const outstanding = lagging.length > 0 ? lagging.map(({ summary }) => summary) : await missingCrds(api, releases);
      return outstanding.length > 0 ? pending(outstanding.join("\n  ")) : undefined;
    },
    async onTimeout(outstanding) {
      const names = lagging.length > 0 ? lagging.map(({ release }) => release) : releases.map(({ name }) => name);
      const lines = lagging.length > 0 ? await describeLagging(api, lagging) : [outstanding];
      throw failure(
        "timeout",
        `${listOf([...new Set(names)])} did not become ready within ${seconds} s:\n  ${lines.join("\n  ")}`,
        "Look at those pods with `kubectl describe` and `kubectl logs`, correct the chart's values or add capacity, and run `keelson up` again.",
      );
    },
  });
}

/** A line for each workload, followed by the pods and events that explain it. */
export async function describeLagging(api: KubernetesApi, lagging: readonly Lagging[]): Promise<string[]> {
  const lines = lagging.map(async ({ summary, namespace, name }) => [
    summary,
    ...(await explainTrouble(api, namespace, [name])),
  ]);
  return [...new Set((await Promise.all(lines)).flat())];
}

async function missingCrds(api: KubernetesApi, releases: readonly Release[]): Promise<string[]> {
  const faults = releases
    .flatMap(({ createsCrds = [] }) => createsCrds)
    .map(async (name) => {
      const crd = await api.get<{ status?: { conditions?: Condition[] | null } }>(
        `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${name}`,
      );
      const established = crd?.status?.conditions?.some(
        ({ type, status }) => type === "Established" && status === "True",
      );
      return established ? [] : [`the CRD ${name} is not established`];
    });
  return (await Promise.all(faults)).flat();
}
