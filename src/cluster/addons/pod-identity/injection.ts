/** What the pods that have a role are given on kubeadm. The names are those of amazon-eks-pod-identity-webhook. */
import type { ChartValues } from "../../../config/schema/chart-values.js";
import { STS_AUDIENCE } from "../../issuer.js";

export const TOKEN = {
  audience: STS_AUDIENCE,
  volume: "aws-iam-token",
  directory: "/var/run/secrets/eks.amazonaws.com/serviceaccount",
  file: "token",
  seconds: 86_400,
} as const;

/** A pod with this label is left as it is. */
export const SKIP_LABEL = "eks.amazonaws.com/skip-pod-identity-webhook";

export interface Injection {
  /** The name of the release, and of its objects. */
  readonly name: string;
  readonly region: string;
  /** Each role's ARN, by `<namespace>/<ServiceAccount>`. */
  readonly roles: Readonly<Record<string, string>>;
}

/** The key of `roles` for the pod that is being admitted, in CEL. A mirror pod has no ServiceAccount. */
export const ACCOUNT_OF_POD = `request.namespace + "/" + object.spec.serviceAccountName`;

export const POD_CREATION = { operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["pods"] };

/**
 * Only the pods that have a role are matched. A failure therefore refuses a pod that would otherwise start without its
 * credentials, and never any other pod.
 */
export function matchersOf({ roles }: Injection): {
  selectors: ChartValues;
  admission: ChartValues & { matchConditions: ChartValues[] };
} {
  const accounts = Object.keys(roles);
  const values = [...new Set(accounts.map((account) => account.replace(/\/.*/, "")))].sort();
  const expression = `has(object.spec.serviceAccountName) && (${ACCOUNT_OF_POD}) in ${JSON.stringify(accounts)}`;
  return {
    selectors: {
      namespaceSelector: { matchExpressions: [{ key: "kubernetes.io/metadata.name", operator: "In", values }] },
      objectSelector: { matchExpressions: [{ key: SKIP_LABEL, operator: "DoesNotExist" }] },
    },
    admission: {
      matchConditions: [{ name: "has-a-role", expression }],
      failurePolicy: "Fail",
      // A later webhook may add containers, as Linkerd's injector does.
      reinvocationPolicy: "IfNeeded",
    },
  };
}
