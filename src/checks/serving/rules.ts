import type { ContentRule } from "../content.js";
import { addressPoolRule } from "./address-pools.js";
import { autoscalerRules } from "./autoscalers.js";
import { awsBalancerRule } from "./aws-balancers.js";
import { awsCredentialRules } from "./aws-credentials.js";
import { claimUseRules } from "./claim-users.js";
import { dnsNameRule } from "./dns-names.js";
import { edgePortRule } from "./edge-ports.js";
import { endpointRule } from "./endpoints.js";
import { ingressBackendRule } from "./ingress-backends.js";
import { ingressTlsRule } from "./ingress-tls.js";
import { ingressRule } from "./ingresses.js";
import { issuerRules } from "./issuers.js";
import { loadBalancerRule } from "./load-balancers.js";
import { meshRules } from "./meshed-pods.js";
import { metricsServerRule } from "./metrics-server.js";
import { metricsValueRules } from "./metrics-values.js";
import { podRoleRule } from "./pod-roles.js";
import { podSecurityRules } from "./pod-security.js";
import { serviceAddressRules } from "./service-addresses.js";
import { bindingRule } from "./volumes.js";

export const servingRules: readonly ContentRule[] = [
  loadBalancerRule,
  awsBalancerRule,
  edgePortRule,
  ...serviceAddressRules,
  addressPoolRule,
  endpointRule,
  ingressRule,
  ingressBackendRule,
  ingressTlsRule,
  ...issuerRules,
  dnsNameRule,
  bindingRule,
  ...claimUseRules,
  ...autoscalerRules,
  metricsServerRule,
  ...metricsValueRules,
  ...podSecurityRules,
  ...meshRules,
  ...awsCredentialRules,
  podRoleRule,
];
