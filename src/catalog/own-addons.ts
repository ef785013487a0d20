/**
 * What Keelson's own add-ons and the distributions put into a cluster, for the rules that run before Helm has rendered
 * anything. `src/checks/kinds/conditions.ts` describes the conditions, which follow a colon.
 */

/** The groups that every EKS cluster has. */
export const EKS_GROUPS: readonly string[] = ["crd.k8s.amazonaws.com", "networking.k8s.aws", "vpcresources.k8s.aws"];

/**
 * The kinds of each release. A line has a group, its kinds, their versions, and their scope. Cilium's operator creates a
 * CRD only when the feature that reads it is on.
 */
export const OWN_KINDS: Readonly<Record<string, string>> = {
  cilium: `
cilium.io CiliumNetworkPolicy,CiliumEndpoint v2 Namespaced
cilium.io CiliumNodeConfig v2,v2alpha1 Namespaced
cilium.io CiliumClusterwideNetworkPolicy,CiliumIdentity,CiliumNode v2 Cluster
cilium.io CiliumCIDRGroup,CiliumLoadBalancerIPPool v2,v2alpha1 Cluster
cilium.io CiliumL2AnnouncementPolicy,CiliumPodIPPool v2alpha1 Cluster
cilium.io CiliumEndpointSlice v2alpha1 Cluster: ciliumEndpointSlice.enabled
cilium.io CiliumEgressGatewayPolicy v2 Cluster: egressGateway.enabled
cilium.io CiliumLocalRedirectPolicy v2 Namespaced: localRedirectPolicies.enabled|localRedirectPolicy
cilium.io CiliumEnvoyConfig v2 Namespaced: envoyConfig.enabled|ingressController.enabled|gatewayAPI.enabled|loadBalancer.l7.backend=envoy
cilium.io CiliumClusterwideEnvoyConfig v2 Cluster: envoyConfig.enabled|ingressController.enabled|gatewayAPI.enabled|loadBalancer.l7.backend=envoy
cilium.io CiliumBGPAdvertisement,CiliumBGPClusterConfig,CiliumBGPNodeConfig,CiliumBGPNodeConfigOverride,CiliumBGPPeerConfig v2,v2alpha1 Cluster: bgpControlPlane.enabled
cilium.io CiliumBGPPeeringPolicy v2alpha1 Cluster: bgpControlPlane.enabled !@>=1.19
cilium.io CiliumGatewayClassConfig v2alpha1 Namespaced: gatewayAPI.enabled
cilium.io CiliumDatapathPlugin v2alpha1 Cluster: @>=1.20`,
  "aws-load-balancer-controller": `
elbv2.k8s.aws TargetGroupBinding v1beta1,v1alpha1 Namespaced
elbv2.k8s.aws ALBTargetControlConfig v1beta1 Namespaced
elbv2.k8s.aws IngressClassParams v1beta1 Cluster
aga.k8s.aws GlobalAccelerator v1beta1 Namespaced
gateway.k8s.aws ListenerRuleConfiguration,LoadBalancerConfiguration,TargetGroupConfiguration v1,v1beta1 Namespaced`,
  "gateway-api": `
gateway.networking.k8s.io GatewayClass v1,v1beta1 Cluster
gateway.networking.k8s.io Gateway,HTTPRoute v1,v1beta1 Namespaced
gateway.networking.k8s.io GRPCRoute v1 Namespaced
gateway.networking.k8s.io ReferenceGrant v1beta1 Namespaced`,
  "cert-manager": `
cert-manager.io Certificate,CertificateRequest,Issuer v1 Namespaced
cert-manager.io ClusterIssuer v1 Cluster
acme.cert-manager.io Challenge,Order v1 Namespaced`,
  "external-dns": `
externaldns.k8s.io DNSEndpoint v1alpha1 Namespaced`,
  "linkerd-crds": `
linkerd.io ServiceProfile v1alpha2,v1alpha1 Namespaced
policy.linkerd.io AuthorizationPolicy,EgressNetwork,HTTPLocalRateLimitPolicy,MeshTLSAuthentication,NetworkAuthentication v1alpha1 Namespaced
policy.linkerd.io HTTPRoute,Server v1beta3,v1beta2,v1beta1,v1alpha1 Namespaced
policy.linkerd.io ServerAuthorization v1beta1,v1alpha1 Namespaced
workload.linkerd.io ExternalWorkload v1beta1,v1alpha1 Namespaced`,
};

/** The main objects of each release or add-on. A line has kinds, and the names that each of them has. */
export const OWN_OBJECTS: Readonly<Record<string, string>> = {
  cilium: `
DaemonSet cilium
Deployment cilium-operator
ConfigMap cilium-config
ServiceAccount,ClusterRole,ClusterRoleBinding cilium,cilium-operator
DaemonSet cilium-envoy: envoy.enabled? l7Proxy?
Service hubble-peer: hubble.enabled?
Deployment,Service hubble-relay: hubble.relay.enabled
Deployment,Service hubble-ui: hubble.ui.enabled
IngressClass cilium: ingressController.enabled
Service cilium-ingress: ingressController.enabled`,
  "linkerd-control-plane": `
Deployment,ServiceAccount linkerd-destination,linkerd-identity,linkerd-proxy-injector
Service linkerd-dst,linkerd-identity,linkerd-policy,linkerd-proxy-injector
ConfigMap linkerd-config
ConfigMap linkerd-identity-trust-roots: !identity.externalCA
Secret linkerd-identity-issuer: !identity.issuer.scheme=kubernetes.io/tls
MutatingWebhookConfiguration linkerd-proxy-injector-webhook-config
ValidatingWebhookConfiguration linkerd-policy-validator-webhook-config,linkerd-sp-validator-webhook-config`,
  "aws-cloud-controller-manager": `
DaemonSet aws-cloud-controller-manager
ServiceAccount cloud-controller-manager
ClusterRole,ClusterRoleBinding system:cloud-controller-manager`,
  "aws-load-balancer-controller": `
Deployment,ServiceAccount aws-load-balancer-controller
IngressClass alb: createIngressClassResource? !ingressClass`,
  "aws-node-termination-handler": `
DaemonSet,ServiceAccount,ClusterRole,ClusterRoleBinding aws-node-termination-handler`,
  "aws-ebs-csi-driver": `
Deployment ebs-csi-controller
DaemonSet ebs-csi-node
ServiceAccount ebs-csi-controller-sa,ebs-csi-node-sa
CSIDriver ebs.csi.aws.com`,
  "eks-pod-identity-agent": `
DaemonSet eks-pod-identity-agent`,
  "cluster-autoscaler": `
Deployment,Service,ServiceAccount,ClusterRole,ClusterRoleBinding cluster-autoscaler`,
  "nvidia-device-plugin": `
DaemonSet nvidia-device-plugin: devicePlugin.enabled?`,
  "metrics-server": `
Deployment,Service metrics-server
APIService v1beta1.metrics.k8s.io`,
  "cert-manager": `
Deployment,Service,ServiceAccount cert-manager,cert-manager-cainjector,cert-manager-webhook
MutatingWebhookConfiguration,ValidatingWebhookConfiguration cert-manager-webhook`,
  "external-dns": `
Deployment,Service,ServiceAccount,ClusterRole external-dns`,
  coredns: `
Deployment,ConfigMap coredns
Service kube-dns`,
};
