import { STS_AUDIENCE } from "../../../cluster/issuer.js";
import type { AwsCluster } from "../../../cluster/model.js";
import type { KubernetesObject } from "../../../tools/kubernetes.js";
import type { ServiceAccount } from "../../aws/pod-identity.js";
import script from "./exchange.sh?raw";

export interface Pod extends KubernetesObject {
  readonly spec: {
    readonly containers: readonly { readonly env?: readonly { readonly name: string; readonly value?: string }[] }[];
  };
  readonly status?: { readonly phase?: string };
}

export const SESSION = "keelson-drill";

export const podsIn = (namespace: string): string => `/api/v1/namespaces/${namespace}/pods`;

export const roleGivenTo = ({ spec }: Pod): string | undefined =>
  spec.containers[0]?.env?.find(({ name }) => name === "AWS_ROLE_ARN")?.value;

/**
 * A pod that says nothing about AWS, and that the strictest Pod Security level admits. With `claimedRole`, the pod asks
 * for a token and sets the variables by itself, as any pod could.
 */
export function exchangingPod(
  { aws }: AwsCluster,
  name: string,
  { namespace, serviceAccount }: ServiceAccount,
  claimedRole?: string,
): Pod {
  const variables = { AWS_REGION: aws.region, AWS_ROLE_ARN: claimedRole, AWS_WEB_IDENTITY_TOKEN_FILE: "/own/token" };
  const sources = [{ serviceAccountToken: { audience: STS_AUDIENCE, path: "token" } }];
  const container = {
    name: "exchange",
    image: "busybox",
    command: ["sh", "-c", script, "exchange", aws.partition.domain, SESSION],
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
    ...(claimedRole && {
      env: Object.entries(variables).map(([name, value]) => ({ name, value })),
      volumeMounts: [{ name: "own", mountPath: "/own" }],
    }),
  };
  const spec = {
    serviceAccountName: serviceAccount,
    restartPolicy: "Never",
    terminationGracePeriodSeconds: 0,
    tolerations: [{ operator: "Exists" }],
    securityContext: { runAsNonRoot: true, runAsUser: 65_534, seccompProfile: { type: "RuntimeDefault" } },
    containers: [container],
    ...(claimedRole && { volumes: [{ name: "own", projected: { sources } }] }),
  };
  return { metadata: { name, namespace }, spec };
}
