/** The rules about pods that count on instance metadata, or on a role that they cannot assume. */

import type { Release } from "../../cluster/addons/release.js";
import { EBS_ACCOUNT } from "../../cluster/addons/storage.js";
import { type Cluster, podRolesOf } from "../../cluster/model.js";
import { podIdentities } from "../../cluster/pod-roles.js";
import { listOf } from "../../words.js";
import type { ContentRule, ContentSubject } from "../content.js";
import { chartsNamed } from "../kinds/known-charts.js";
import { isUsers } from "../objects/objects.js";
import { at, describe } from "../objects/placed.js";
import type { Workload } from "../objects/workloads.js";
import { fullNameOf, setting } from "../offer/providers.js";
import type { Finding } from "../rule.js";
import { addonAccountOf } from "./aws-addons.js";
import { awsChartOf, awsContainerOf, BALANCER_CONTROLLER } from "./aws-controllers.js";
import { blocksNamed, pathInValues, publishedNameOf } from "./chart-values.js";
import { containersOf } from "./containers.js";
import { usersWorkloads } from "./refusals.js";

const ROLE_ANNOTATION = "eks.amazonaws.com/role-arn";
const READS = [["podRoles"], ["eks", "podRoles"]];
/** The variables, chart values and paths through which a pod is given credentials of its own. */
const OWN_CREDENTIALS =
  /AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SHARED_CREDENTIALS_FILE|CONFIG_FILE|WEB_IDENTITY_TOKEN_FILE|CONTAINER_CREDENTIALS)|secretRef|envFromSecret|awsAccessKeyID|awsAccessSecret|secretKeyRefNameOverride|secretConfiguration|"credentials":\{"(accessKey|secretName)|\/\.aws\b/;
const METADATA_URL = /\/\/169\.254\.169\.254|169\.254\.169\.254\/latest|\bec2-metadata -/;

export const accountOf = ({ pod }: Workload): string => pod.serviceAccountName || pod.serviceAccount || "default";

function hasPodRole(cluster: Cluster, namespace: string, name?: string): boolean {
  const podRoles = podRolesOf(cluster);
  if (!name) return podRoles.some((role) => role.namespace === namespace);
  const all = podIdentities({ releases: cluster.releases, podRoles });
  return all.some((role) => role.namespace === namespace && role.serviceAccount === name);
}

function howToGetARole({ cluster }: ContentSubject, namespace: string, account?: string): string {
  return cluster.distribution === "talos"
    ? "Give the pod access keys from a Secret."
    : `Give the ServiceAccount ${account ? `${account} ` : ""}in the namespace ${namespace} a role in podRoles.`;
}

/** Whether the file creates what IAM roles for service accounts need. */
function hasIdentityProvider({ cluster, objects }: ContentSubject): boolean {
  if (cluster.eks) return cluster.aws.extraTofu.some(({ text }) => /aws_iam_openid_connect_provider/.test(text));
  const webhooks = objects.ofKind("MutatingWebhookConfiguration.admissionregistration.k8s.io").filter(isUsers);
  return [...cluster.releases.map(({ chart }) => chart), ...webhooks].some(({ name }) =>
    /pod-identity-webhook|kube2iam|kiam/.test(name),
  );
}

function* annotationFaults(subject: ContentSubject): Generator<Finding> {
  const { cluster, objects, offer } = subject;
  const lack = cluster.eks
    ? "Keelson creates no IAM OIDC provider through which it could be assumed"
    : "nothing in the cluster gives a pod the role of that annotation";
  const advice = (namespace: string, account?: string): string => {
    if (hasPodRole(cluster, namespace, account)) return "Remove the annotation, because podRoles needs none.";
    const existing = cluster.distribution === "talos" ? "" : " Its key `role` takes the ARN of an existing role.";
    return howToGetARole(subject, namespace, account) + existing;
  };
  const fault = (who: string, namespace: string, account?: string) => ({
    message: `${who} names a role in ${ROLE_ANNOTATION}, and ${lack}`,
    hint: `${advice(namespace, account)} This is no mistake if you ${cluster.eks ? "create the provider" : "run a webhook for the annotation"} by other means.`,
    reads: READS,
  });
  for (const placed of objects.ofKind("ServiceAccount").filter(isUsers))
    if (placed.object.metadata?.annotations?.[ROLE_ANNOTATION])
      yield {
        ...at(placed, "metadata", "annotations", ROLE_ANNOTATION),
        ...fault(describe(placed), placed.namespace, placed.name),
      };
  for (const { release, keys, values } of blocksNamed(offer.unrendered, /annotations$/i)) {
    const account = awsChartOf(release)?.serviceAccount;
    if (values[ROLE_ANNOTATION])
      yield {
        path: pathInValues(release, [...keys, ROLE_ANNOTATION]),
        ...fault(`The chart ${release.name}`, release.namespace, account),
      };
  }
}

function* chartFaults(subject: ContentSubject, release: Release): Generator<Finding> {
  const { cluster } = subject;
  const chart = awsChartOf(release);
  if (!chart) return;
  const { name, namespace, values, secrets = [] } = release;
  const written = JSON.stringify([values, secrets.map(({ key }) => key)]);
  if (cluster.distribution !== "talos" && /"hostNetwork":true/.test(written)) return;
  // When the namespace has a role for another name than the chart's default, eks/unused-pod-role reports that role.
  const isNamed = setting(release, chart.accountKey) !== undefined;
  const hasRole =
    hasPodRole(cluster, namespace, chart.serviceAccount) || (!isNamed && unclaimedRoleIn(subject, namespace));
  const hasCredentials =
    hasRole || OWN_CREDENTIALS.test(written) || secrets.length > 0 || written.includes(ROLE_ANNOTATION);
  const isBalancer = publishedNameOf(release) === BALANCER_CONTROLLER;
  const unset = [
    // A pod that has a role is also given the Region.
    ...(isBalancer && !values.region && !hasRole && !/AWS_(DEFAULT_)?REGION/.test(written) ? ["region"] : []),
    ...(isBalancer && !values.vpcId && Object.keys(values.vpcTags ?? {}).length === 0 ? ["vpcId"] : []),
  ];
  if (hasCredentials && unset.length === 0) return;
  const needs = [...(hasCredentials ? [] : ["credentials"]), ...unset];
  const advice = [
    ...(hasCredentials ? [] : [howToGetARole(subject, namespace, chart.serviceAccount)]),
    ...(unset.length > 0
      ? [`Set ${unset.join(" and ").replace("vpcId", "vpcId (or vpcTags)")} in the chart's values.`]
      : []),
  ];
  yield {
    path: pathInValues(release, isNamed && !hasCredentials ? chart.accountKey.split(".") : []),
    message: `The chart ${name} would take its ${listOf(needs)} from instance metadata, which its pods cannot reach`,
    hint: advice.join(" "),
  };
}

/** Whether a namespace has a pod role that belongs to no ServiceAccount that Keelson can see. */
function unclaimedRoleIn({ cluster, objects, offer }: ContentSubject, namespace: string): boolean {
  const ofCharts = offer.unrendered
    .filter((release) => release.namespace === namespace)
    .map((release) => awsChartOf(release)?.serviceAccount);
  return podRolesOf(cluster).some(
    ({ namespace: own, serviceAccount }) =>
      own === namespace && !ofCharts.includes(serviceAccount) && !objects.has("ServiceAccount", serviceAccount, own),
  );
}

function workloadFault(subject: ContentSubject, workload: Workload): Finding | undefined {
  const { cluster, objects } = subject;
  const { placed, template, pod, annotations } = workload;
  if (pod.hostNetwork && cluster.distribution !== "talos") return undefined;
  const [reader] =
    containersOf(pod).find(([, { command, args, env }]) =>
      [command, args, env?.map(({ value }) => value)].some((texts) =>
        texts?.some((text) => METADATA_URL.test(text ?? "")),
      ),
    ) ?? [];
  if (reader && placed.source.kind === "manifest")
    return {
      ...at(placed, ...template, ...reader),
      message: `${describe(placed)} reads instance metadata, which its pods cannot reach`,
      hint: "Pass the value in the environment, or read it from the node's labels. On AWS, only pods with hostNetwork reach instance metadata.",
    };
  const index = awsContainerOf(workload);
  if (index < 0 && !annotations["iam.amazonaws.com/role"]) return undefined;
  const account = accountOf(workload);
  const container = pod.containers[index];
  const place = at(placed, ...template, ...(container ? ["spec", "containers", index] : ["metadata", "annotations"]));
  const isAnnotated = objects.find("ServiceAccount", account, placed.namespace)?.object.metadata?.annotations?.[
    ROLE_ANNOTATION
  ];
  // The EBS driver's chart always names its optional Secret.
  const own = JSON.stringify(pod.containers, (_, value) => {
    const { optional, name = "" } = value?.valueFrom?.secretKeyRef ?? {};
    return optional && !objects.has("Secret", name, placed.namespace) ? undefined : value;
  });
  if (
    !hasPodRole(cluster, placed.namespace, account) &&
    !isAnnotated &&
    !OWN_CREDENTIALS.test(own) &&
    !hasIdentityProvider(subject)
  )
    return {
      ...place,
      message: `${describe(placed)} would take its credentials from instance metadata, which its pods cannot reach`,
      hint: howToGetARole(subject, placed.namespace, account),
    };
  if (!container?.image?.includes(BALANCER_CONTROLLER) || /--aws-vpc-(id|tags)/.test(own)) return undefined;
  return {
    ...place,
    message: `${describe(placed)} would take its VPC's id from instance metadata, which its pods cannot reach`,
    hint: "Set the flag --aws-vpc-id or --aws-vpc-tags, which are vpcId and vpcTags in the chart's values.",
  };
}

/** The objects that make cert-manager or External Secrets call AWS with the credentials of its own pod. */
function* ambientFaults(subject: ContentSubject): Generator<Finding> {
  const { cluster, objects } = subject;
  for (const [chart, kinds, ambient] of [
    ["cert-manager", ["ClusterIssuer.cert-manager.io"], /"route53":(?!.*(accessKeyID|"auth"))/],
    [
      "external-secrets",
      ["ClusterSecretStore.external-secrets.io", "SecretStore.external-secrets.io"],
      /"provider":\{"aws":(?!.*"auth")/,
    ],
  ] as const) {
    const release = chartsNamed(cluster, chart)[0] ?? cluster.releases.find(({ own, name }) => own && name === chart);
    if (!release || release.role || hasPodRole(cluster, release.namespace) || release.secrets?.length) continue;
    const values = JSON.stringify(release.values);
    if (OWN_CREDENTIALS.test(values) || /"hostNetwork":true|role-arn/.test(values)) continue;
    for (const placed of kinds.flatMap((kind) => objects.ofKind(kind)).filter(isUsers))
      if (ambient.test(JSON.stringify(placed.object.spec ?? "")))
        yield {
          ...at(placed, "spec"),
          message: `${describe(placed)} names no credentials, so ${chart} would take them from instance metadata, which its pods cannot reach`,
          hint: howToGetARole(subject, release.namespace, fullNameOf(release)),
          reads: READS,
        };
  }
}

function* addonFaults(subject: ContentSubject): Generator<Finding> {
  for (const { name, builtIn } of subject.cluster.eks?.addons ?? []) {
    const account = !builtIn && addonAccountOf(subject, name);
    if (!account || hasPodRole(subject.cluster, account.namespace, account.name)) continue;
    const lack = account.usesHostNetwork ? "and the nodes' role has no policy for it" : "which its pods cannot reach";
    yield {
      path: ["eks", "addons", name],
      atKey: true,
      message: `The add-on ${name} would take its credentials from instance metadata, ${lack}`,
      hint:
        account.name === EBS_ACCOUNT
          ? "Set `storage: true`, which installs this add-on with a role."
          : howToGetARole(subject, account.namespace, account.name),
      reads: [...READS, ["storage"], ["pools"]],
    };
  }
}

export const awsCredentialRules: readonly ContentRule[] = [
  {
    id: "aws/no-instance-metadata",
    severity: "warning",
    explanation:
      "Instance metadata has a hop limit of 1, so only pods on the host network get the node's role, its Region and its VPC from there. Other pods need a role from `podRoles`, or keys of their own.",
    *find(subject) {
      const { offer } = subject;
      for (const release of offer.unrendered)
        for (const fault of chartFaults(subject, release)) yield { ...fault, reads: READS };
      for (const workload of usersWorkloads(subject)) {
        const fault = workloadFault(subject, workload);
        if (fault) yield { ...fault, reads: READS };
      }
      yield* ambientFaults(subject);
      yield* addonFaults(subject);
    },
  },
  {
    id: "aws/role-annotation",
    severity: "warning",
    explanation:
      "The annotation `eks.amazonaws.com/role-arn` needs an IAM OIDC provider, which Keelson does not create on EKS, and a webhook that reads the annotation, which kubeadm and Talos do not have. The roles of `podRoles` need no annotation.",
    find: (subject) => (hasIdentityProvider(subject) ? [] : annotationFaults(subject)),
  },
];
