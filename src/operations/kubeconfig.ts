import { delimiter, join } from "node:path";
import { stringify } from "yaml";
import type { AwsCluster } from "../cluster/model.js";
import type { Project } from "../config/load.js";
import { hasAws, type WorldOptions } from "../engine/world.js";
import { KeelsonError } from "../errors.js";
import { notUp } from "../targets/aws/connect.js";
import { withAnySession } from "../targets/index.js";
import { homeFolder } from "../tools/folders.js";
import { kubeconfigFor, mergeKubeconfig } from "../tools/kubeconfig.js";
import { expiryOf } from "../tools/kubernetes.js";

export interface KubeconfigOptions extends WorldOptions {
  /** Adds it to the user's own kubeconfig, and makes its context current. */
  readonly merge?: boolean;
  /** The name of its cluster, user and context. Default: `keelson.<name>`. */
  readonly context?: string;
}

export interface KubeconfigResult {
  readonly context: string;
  /** YAML, with an administrator's credentials. */
  readonly kubeconfig: string;
  readonly mergedInto?: string;
}

export async function kubeconfig(project: Project, options: KubeconfigOptions = {}): Promise<KubeconfigResult> {
  return withAnySession(project, options, async (session) => {
    const { written: cluster, world } = session;
    await session.open();
    if (!session.record) throw notUp(session);
    const { api } = (await session.connection()) ?? {};
    if (!api)
      throw new KeelsonError("The control plane has published no credentials yet", "`keelson up` waits for it.");

    const { context = `keelson.${cluster.name}` } = options;
    // The AWS CLI makes tokens as they are needed, but it cannot know of credentials that only the world has.
    const command = cluster.eks && hasAws(world) && !world.aws.credentials ? awsCliUser(cluster) : undefined;
    const config = await kubeconfigFor(context, api.access, command);
    const { cert } = api.access.credentials;
    if (cert) session.run.notify(`These credentials end on ${expiryOf(cert).toISOString().slice(0, 10)}.`);
    const mergedInto = options.merge ? usersKubeconfig() : undefined;
    if (mergedInto) await mergeKubeconfig(mergedInto, config);
    return { context, kubeconfig: stringify(config, { lineWidth: 0 }), mergedInto };
  });
}

function awsCliUser({ name, aws }: AwsCluster): object {
  const args = ["eks", "get-token", "--cluster-name", name, "--region", aws.region, "--output", "json"];
  const profile = process.env.AWS_PROFILE;
  const env = profile ? [{ name: "AWS_PROFILE", value: profile }] : undefined;
  return { exec: { apiVersion: "client.authentication.k8s.io/v1beta1", command: "aws", args, env } };
}

function usersKubeconfig(): string {
  return process.env.KUBECONFIG?.split(delimiter).find(Boolean) ?? join(homeFolder(process.env), ".kube", "config");
}
