/** The objects that run amazon-eks-pod-identity-webhook, which has no chart of its own. */
import type { ChartValues } from "../../../config/schema/chart-values.js";
import { LABEL } from "../../names.js";
import { OPTIONAL_RELEASE } from "../release.js";
import { type Injection, matchersOf, POD_CREATION, TOKEN } from "./injection.js";

const IMAGE = "public.ecr.aws/eks/amazon-eks-pod-identity-webhook:v0.6.17";
const PORT = 8443;
const RBAC = "rbac.authorization.k8s.io";
const [name, namespace] = [OPTIONAL_RELEASE.podIdentityWebhook, "kube-system"];
const labels = { "app.kubernetes.io/name": name };

export const WEBHOOK_HOST = `${name}.${namespace}.svc`;

/** Placeholders for the serving certificate and its key, which only `up` knows. */
export const WEBHOOK_TLS = {
  certificate: Buffer.from("@CERTIFICATE@").toString("base64"),
  key: Buffer.from("@KEY@").toString("base64"),
};

export function webhook(injection: Injection, members: number): ChartValues[] {
  const { selectors, admission } = matchersOf(injection);
  const metadata = { name, namespace };
  const config = Object.entries(injection.roles).map(([account, RoleARN]) => [
    account,
    { RoleARN, Audience: TOKEN.audience, UseRegionalSTS: true, TokenExpiration: TOKEN.seconds },
  ]);
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata },
    ...mayWatch("ClusterRole", "serviceaccounts", { name }),
    ...mayWatch("Role", "configmaps", metadata),
    {
      apiVersion: "v1",
      kind: "ConfigMap",
      // The webhook reads no ConfigMap of another name.
      metadata: { name: "pod-identity-webhook", namespace },
      data: { config: JSON.stringify(Object.fromEntries(config), null, 2) },
    },
    {
      apiVersion: "v1",
      kind: "Secret",
      metadata,
      type: "kubernetes.io/tls",
      data: { "tls.crt": WEBHOOK_TLS.certificate, "tls.key": WEBHOOK_TLS.key },
    },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: { selector: labels, ports: [{ port: 443, targetPort: PORT }] },
    },
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: {
        replicas: Math.min(members, 2),
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: podOf(injection) },
      },
    },
    {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "MutatingWebhookConfiguration",
      metadata: { name },
      webhooks: [
        {
          name: "pod-identity-webhook.amazonaws.com",
          clientConfig: { service: { name, namespace, path: "/mutate" }, caBundle: WEBHOOK_TLS.certificate },
          rules: [POD_CREATION],
          ...selectors,
          ...admission,
          sideEffects: "None",
          admissionReviewVersions: ["v1beta1"],
        },
      ],
    },
  ];
}

function mayWatch(kind: "Role" | "ClusterRole", resource: string, metadata: ChartValues): ChartValues[] {
  const apiVersion = `${RBAC}/v1`;
  const [roleRef, subjects] = [{ apiGroup: RBAC, kind, name }, [{ kind: "ServiceAccount", name, namespace }]];
  return [
    {
      apiVersion,
      kind,
      metadata,
      rules: [{ apiGroups: [""], resources: [resource], verbs: ["get", "list", "watch"] }],
    },
    { apiVersion, kind: `${kind}Binding`, metadata, roleRef, subjects },
  ];
}

/** The webhook runs on the control plane, because the autoscaler needs it in order to start the first worker. */
function podOf({ region }: Injection): ChartValues {
  const podAffinityTerm = { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: labels } };
  const health = { httpGet: { path: "/healthz", port: PORT, scheme: "HTTPS" } };
  return {
    serviceAccountName: name,
    priorityClassName: "system-cluster-critical",
    nodeSelector: { [LABEL.controlPlane]: "" },
    tolerations: [{ key: LABEL.controlPlane, operator: "Exists" }],
    affinity: {
      podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] },
    },
    securityContext: { runAsNonRoot: true, runAsUser: 65_534, seccompProfile: { type: "RuntimeDefault" } },
    containers: [
      {
        name: "webhook",
        image: IMAGE,
        command: ["/webhook"],
        args: [
          "--in-cluster=false",
          `--port=${PORT}`,
          `--namespace=${namespace}`,
          "--watch-config-map=true",
          `--aws-default-region=${region}`,
          "--sts-regional-endpoint=true",
        ],
        ports: [{ name: "https", containerPort: PORT }],
        // The webhook listens before it has read its ConfigMap, and would admit pods unchanged until it has.
        readinessProbe: { ...health, initialDelaySeconds: 5, periodSeconds: 5 },
        livenessProbe: { ...health, initialDelaySeconds: 30 },
        resources: { requests: { cpu: "10m", memory: "32Mi" } },
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ["ALL"] },
        },
        volumeMounts: [{ name: "tls", mountPath: "/etc/webhook/certs", readOnly: true }],
      },
    ],
    volumes: [{ name: "tls", secret: { secretName: name } }],
  };
}
