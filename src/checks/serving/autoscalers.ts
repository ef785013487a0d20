/** The rules about HorizontalPodAutoscalers. */
import type { HorizontalPodAutoscaler, MetricSpec } from "kubernetes-types/autoscaling/v2.js";
import type { ResourceRequirements } from "kubernetes-types/core/v1.js";
import type { Path } from "../../config/diagnostic.js";
import type { ContentRule, ContentSubject } from "../content.js";
import { isUsers } from "../objects/objects.js";
import { at, describe } from "../objects/placed.js";
import { type Workload, workloadOf } from "../objects/workloads.js";
import { setting } from "../offer/providers.js";
import type { MetricsApi } from "../offer/serving.js";
import { type Finding, itemsAt } from "../rule.js";
import { blocksNamed } from "./chart-values.js";
import { lastingContainersOf } from "./containers.js";
import { type Declared, declaredBy, declaredIn } from "./declared.js";
import { getsProxy, meshOf, proxyAnnotation } from "./mesh.js";

const KIND = "HorizontalPodAutoscaler.autoscaling";

/** An autoscaler without metrics, as every one of autoscaling/v1 is, scales on CPU utilisation. */
function metricsOf({ spec }: HorizontalPodAutoscaler): [Path, MetricSpec][] {
  if (spec?.metrics?.length) return itemsAt(["spec", "metrics"], spec.metrics);
  return [[["spec", "metrics"], { type: "Resource", resource: { name: "cpu", target: { type: "Utilization" } } }]];
}

function apiOf({ type }: MetricSpec): MetricsApi {
  if (type === "External") return "external.metrics.k8s.io";
  return type === "Pods" || type === "Object" ? "custom.metrics.k8s.io" : "metrics.k8s.io";
}

function autoscalersOf({ objects, offer }: ContentSubject): Declared<HorizontalPodAutoscaler>[] {
  const inValues = blocksNamed(offer.unrendered, /^(autoscaling|hpa)$/)
    .filter(({ values }) => values.enabled === true && !values.hpa && !values.vpa && !values.keda && !values.metrics)
    .map((block) => declaredIn(block, "autoscaler", {}, { metrics: ["enabled"] }));
  return [...inValues, ...objects.ofKind(KIND).filter(isUsers).map(declaredBy)];
}

/** A limit is also the default for the request. */
const requests = (resources: ResourceRequirements | undefined, name: string): boolean =>
  (resources?.requests?.[name] ?? resources?.limits?.[name]) !== undefined;

function requestFault({ cluster, offer }: ContentSubject, workload: Workload, metric: MetricSpec): Finding | undefined {
  const { placed, template, pod } = workload;
  const { name = "", target } = metric.resource ?? metric.containerResource ?? {};
  const only = metric.containerResource?.container;
  if (target?.type !== "Utilization") return undefined;
  if (!only && requests((pod as { resources?: ResourceRequirements }).resources, name)) return undefined;
  const [path, container] =
    lastingContainersOf(pod).find(([, one]) => (only ?? one.name) === one.name && !requests(one.resources, name)) ?? [];
  if (path)
    return {
      ...at(placed, ...template, ...path, "resources"),
      message: `The container ${container?.name} of ${describe(placed)} requests no ${name}`,
      hint: `Set resources.requests.${name}, or give the autoscaler a target of the type AverageValue.`,
    };
  const mesh = meshOf(cluster);
  const policy = offer.podSecurity().of(placed.namespace);
  if (only || !mesh || !getsProxy(workload, policy)) return undefined;
  const isSet = (bound: string) =>
    proxyAnnotation(workload, policy, `proxy-${name}-${bound}`) || setting(mesh, `proxy.resources.${name}.${bound}`);
  if (isSet("request") || isSet("limit")) return undefined;
  return {
    ...at(placed, ...template, "metadata", "annotations"),
    message: `Linkerd's proxy in the pods of ${describe(placed)} requests no ${name}`,
    hint: `Annotate the pods with config.linkerd.io/proxy-${name}-request, or use a metric of the type ContainerResource.`,
  };
}

export const autoscalerRules: readonly ContentRule[] = [
  {
    id: "hpa/no-metrics",
    severity: "warning",
    explanation:
      "A HorizontalPodAutoscaler reads its metrics from an API that metrics-server or an adapter serves. No distribution comes with one, and `metrics: true` installs metrics-server.",
    *find(subject) {
      const { offer } = subject;
      for (const { title, object, at } of autoscalersOf(subject)) {
        const [field, metric] = metricsOf(object).find(([, one]) => !offer.serving().metricsApis.has(apiOf(one))) ?? [];
        if (!field || !metric) continue;
        yield {
          ...at(...field),
          message: `${title} needs the API ${apiOf(metric)}, which nothing serves`,
          hint: `${apiOf(metric) === "metrics.k8s.io" ? "Set `metrics: true`." : "Install an adapter, such as prometheus-adapter."} ${offer.mayExistElsewhere("the API")}`,
          reads: [["metrics"], ["charts"], ["eks", "addons"]],
        };
      }
    },
  },
  {
    id: "hpa/no-requests",
    severity: "warning",
    explanation:
      "Utilisation is usage divided by requests, so a HorizontalPodAutoscaler cannot compute it when a container of the pod, the mesh's proxy included, has no request.",
    *find(subject) {
      const { objects } = subject;
      const autoscalers = objects.ofKind(KIND).filter(isUsers);
      if (autoscalers.length === 0) return;
      // A LimitRange gives containers default requests.
      const withDefaults = new Set(objects.ofKind("LimitRange").map(({ namespace }) => namespace));
      for (const autoscaler of autoscalers) {
        const { kind, name = "" } = autoscaler.object.spec?.scaleTargetRef ?? {};
        const target = objects.find<string>(`${kind}.apps`, name, autoscaler.namespace);
        const workload = target && !withDefaults.has(target.namespace) && workloadOf(target);
        if (!workload) continue;
        const [fault] = metricsOf(autoscaler.object).flatMap(
          ([, metric]) => requestFault(subject, workload, metric) ?? [],
        );
        if (fault)
          yield { ...fault, message: `${fault.message}, so ${describe(autoscaler)} cannot compute its utilisation` };
      }
    },
  },
];
