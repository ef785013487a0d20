import type { Finding } from "../rule.js";
import type { Place } from "./written.js";

export type RuleId =
  | "component/feature-gate"
  | "component/flag"
  | "component/missing-file"
  | "component/node-port-range"
  | "escape/relied-on"
  | "escape/unchecked"
  | "kubeadm/configuration"
  | "kubeadm/static-pod"
  | "kubeadm/token-issuer"
  | "kubelet/cluster-dns"
  | "kubelet/does-not-start"
  | "kubelet/ignored-field"
  | "kubelet/serving-certificate";

/** A finding together with its rule, because one pass over a configuration serves several rules. */
export interface Problem extends Finding {
  readonly rule: RuleId;
}

export function problem(rule: RuleId, place: Place, message: string, hint: string): Problem {
  return { rule, ...place, message, hint };
}

export function asWarning(found: Problem): Problem {
  return { ...found, severity: "warning" };
}
