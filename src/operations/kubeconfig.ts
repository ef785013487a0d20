import { delimiter, join } from "node:path";
import { stringify } from "yaml";
import type { Project } from "../config/load.js";
import { openExisting } from "../engine/target.js";
import type { WorldOptions } from "../engine/world.js";
import { failure } from "../errors.js";
import { withTarget } from "../targets/index.js";
import { homeFolder } from "../tools/folders.js";
import { kubeconfigFor, mergeKubeconfig } from "../tools/kubeconfig.js";
import { expiryOf } from "../tools/kubernetes.js";

export interface KubeconfigOptions extends WorldOptions {
  /** Adds the cluster to the user's own kubeconfig, and makes its context the current one. */
  readonly merge?: boolean;
  /** The name of the kubeconfig's cluster, user and context. Default: `keelson.<name>`. */
  readonly context?: string;
}

export interface KubeconfigResult {
  readonly context: string;
  /** YAML, with an administrator's credentials. */
  readonly kubeconfig: string;
  readonly mergedInto?: string;
}

export async function kubeconfig(project: Project, options: KubeconfigOptions = {}): Promise<KubeconfigResult> {
  return withTarget(project, options, async (target) => {
    const { desired, run } = target.session;
    await openExisting(target);
    const { api, execUser } = (await target.connect()) ?? {};
    if (!api) {
      const hint = "Run `keelson up`, which waits for the control plane.";
      throw failure("not-up", "The control plane has published no credentials yet", hint);
    }
    const { context = `keelson.${desired.name}` } = options;
    const config = await kubeconfigFor(context, api.access, execUser);
    const { cert } = api.access.credentials;
    if (cert) run.notify(`These credentials expire on ${expiryOf(cert).toISOString().slice(0, 10)}.`);
    const mergedInto = options.merge ? usersKubeconfig() : undefined;
    if (mergedInto) await mergeKubeconfig(mergedInto, config);
    return { context, kubeconfig: stringify(config, { lineWidth: 0 }), mergedInto };
  });
}

function usersKubeconfig(): string {
  return process.env.KUBECONFIG?.split(delimiter).find(Boolean) ?? join(homeFolder(process.env), ".kube", "config");
}
