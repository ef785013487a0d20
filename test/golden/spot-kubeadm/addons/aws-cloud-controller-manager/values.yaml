# Written by Keelson. Edit the cluster file instead.
# Chart https://kubernetes.github.io/cloud-provider-aws/aws-cloud-controller-manager 0.0.11, in the namespace kube-system.
image:
  tag: v1.34.3
args:
  - "--v=2"
  - "--cloud-provider=aws"
  - "--cluster-name=spot-lab"
  - "--controllers=cloud-node-controller,cloud-node-lifecycle-controller"
  - "--configure-cloud-routes=false"
hostNetworking: true
env:
  - name: KUBERNETES_SERVICE_HOST
    value: "@INTERNAL_HOST@"
  - name: KUBERNETES_SERVICE_PORT
    value: "6443"
tolerations:
  - operator: Exists
