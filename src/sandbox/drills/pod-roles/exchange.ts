/** Offers a ServiceAccount's token to the emulator's STS: from this computer, or from inside a pod. */
import { AssumeRoleWithWebIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import { STS_AUDIENCE } from "../../../cluster/issuer.js";
import { failure, messageOf } from "../../../errors.js";
import { clientFor } from "../../../tools/aws/client.js";
import type { KubernetesApi } from "../../../tools/kubernetes.js";
import { explainTrouble } from "../../../tools/workloads.js";
import type { ServiceAccount } from "../../aws/pod-identity.js";
import type { BootedCluster } from "../booted.js";
import type { AwsFixture } from "../drill.js";
import { type Pod, podsIn, SESSION } from "./pod.js";

/** The access key that STS has issued, or else its error's code and the cause. */
export type Answer =
  { readonly key: string; readonly refusal?: undefined } | { readonly key?: undefined; readonly refusal: string };

const CAUSE_HEADER = "x-keelson-cause";

export async function exchangeFromHere(
  { sandbox, cluster }: AwsFixture,
  api: KubernetesApi,
  { namespace, serviceAccount }: ServiceAccount,
  RoleArn: string,
): Promise<Answer> {
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${serviceAccount}/token`;
  const { status } = await api.create<{ status: { token: string } }>(path, { spec: { audiences: [STS_AUDIENCE] } });
  const sts = clientFor(STSClient, { ...sandbox.cloud.administrator, region: cluster.aws.region });
  const request = { RoleArn, RoleSessionName: SESSION, WebIdentityToken: status.token };
  try {
    return { key: (await sts.send(new AssumeRoleWithWebIdentityCommand(request))).Credentials?.AccessKeyId ?? "" };
  } catch (error) {
    const cause = (error as { $response?: { headers: Record<string, string> } }).$response?.headers[CAUSE_HEADER];
    if (cause === undefined) throw error;
    return { refusal: decodeURIComponent(cause) };
  }
}

/** Runs the pod, which prints STS's answer with its headers. */
export async function exchangeInPod(booted: BootedCluster, pod: Pod): Promise<Answer> {
  const { api } = booted;
  const { name, namespace = "" } = pod.metadata;
  const path = `${podsIn(namespace)}/${name}`;
  await api.create(podsIn(namespace), pod);
  const hasEnded = async (): Promise<true | undefined> =>
    ["Succeeded", "Failed"].includes((await api.get<Pod>(path))?.status?.phase ?? "") || undefined;
  await booted.until(`the pod ${namespace}/${name}`, hasEnded).catch(async (error: unknown) => {
    const problems = await explainTrouble(api, namespace, [name]).catch(() => []);
    throw failure("drill-failed", [messageOf(error), ...problems].join("\n  "));
  });
  const log = await booted.logOf(path);
  await api.remove(path);
  const key = /<AccessKeyId>(\w+)</.exec(log)?.[1];
  const cause = new RegExp(`${CAUSE_HEADER}: (\\S+)`, "i").exec(log)?.[1];
  return key ? { key } : { refusal: cause ? decodeURIComponent(cause) : `The pod did not reach STS: ${log.trim()}` };
}
