# Written by Keelson. Edit the cluster file instead.
# Chart https://helm.cilium.io/cilium 1.20.0, in the namespace kube-system.
MTU: 9001
envoy:
  rollOutPods: true
hubble:
  relay:
    enabled: false
    rollOutPods: true
  tls:
    auto:
      method: cronJob
  ui:
    enabled: false
    rollOutPods: true
ipam:
  mode: kubernetes
k8sServiceHost: "@INTERNAL_HOST@"
k8sServicePort: 6443
kubeProxyReplacement: true
operator:
  replicas: 2
  rollOutPods: true
rollOutCiliumPods: true
routingMode: tunnel
tunnelProtocol: vxlan
