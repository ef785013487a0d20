/** On kubeadm, finds out which roles the API server gives to new pods. */
import { PROBE, parseRoleList } from "../../../cluster/addons/pod-identity/release.js";
import type { Release } from "../../../cluster/addons/release.js";
import type { Session } from "../../../engine/session.js";
import { pending, waitFor } from "../../../engine/wait-for.js";
import { failure, isFailure } from "../../../errors.js";
import type { Pod } from "../../../kubernetes/pods.js";
import type { KubernetesApi } from "../../../tools/kubernetes.js";

const BASE = `/api/v1/namespaces/${PROBE.namespace}`;
/** The API server reloads its policies every second. A webhook's Secret may take two minutes to reach its pods. */
const TIMEOUT_SECONDS = 180;
const RELOAD_MS = 2000;

async function storedList(api: KubernetesApi, { name }: Release): Promise<string | undefined> {
  const account = await api.get(`${BASE}/serviceaccounts/${PROBE.accountOf(name)}`);
  return account?.metadata.annotations?.[PROBE.annotation];
}

/** Each role's ARN in the installed release, by `<namespace>/<ServiceAccount>`. */
export async function storedRoles(api: KubernetesApi, release: Release): Promise<Map<string, string> | undefined> {
  const list = await storedList(api, release);
  return list === undefined ? undefined : parseRoleList(list);
}

/** Waits until a pod that is created as a dry run gets what the release has just stored. */
export async function awaitAdmission(
  { run, timeoutSeconds }: Pick<Session, "run" | "timeoutSeconds">,
  api: KubernetesApi,
  release: Release,
): Promise<void> {
  const list = await storedList(api, release);
  if (list === undefined) return;
  const name = PROBE.accountOf(release.name);
  const probe = {
    metadata: { name },
    spec: { serviceAccountName: name, containers: [{ name: "probe", image: "none" }] },
  };
  const seconds = Math.min(Math.max(timeoutSeconds, 10), TIMEOUT_SECONDS);
  await waitFor(run, {
    seconds,
    intervalMs: 250,
    async look() {
      try {
        const { spec } = await api.create<Pod>(`${BASE}/pods?dryRun=All`, probe);
        const isInEffect = spec?.containers?.some(({ env }) => env?.some(({ value }) => value === list));
        return isInEffect ? undefined : pending(`Waiting for ${release.name} to take effect`);
      } catch (error) {
        if (!isFailure(error, "api-refused", "api-unreachable")) throw error;
        if (!/denied|forbidden/.test(error.message) || /Policy 'keelson-pod-identity'/i.test(error.message))
          return pending(error.message);
        // One of the user's own admission rules refuses the pod, and must not stop `up`.
        run.progress(`Could not verify that ${release.name} is in effect. ${error.message}`);
        return run.sleep(RELOAD_MS);
      }
    },
    onTimeout(reason) {
      throw failure(
        "timeout",
        `New pods do not get their IAM roles after ${seconds} s: ${reason}`,
        `Look at the API server's log. If the policy or the webhook configuration ${release.name} was edited by hand, delete it. Then run \`keelson up\` again.`,
      );
    },
  });
}
