# A web application on the internet, with HTTPS, its own IAM role and autoscaling.
version: 1
name: web

kubernetes:
  distribution: eks # or kubeadm
  version: "1.35"

aws:
  region: eu-north-1
  zones: [eu-north-1a, eu-north-1b]

api:
  allowCidrs: [203.0.113.0/24] # replace with your own address

pools:
  general:
    count: { min: 2, max: 6 }
    capacity: spot
    instanceTypes: [m5.large, m6i.large]

cilium: { ingress: { default: true } }
loadBalancers: true
dns: { zoneId: Z0123456789ABCDEFGHIJ, domain: apps.example.org } # replace with your own zone
certificates: { email: ops@example.org } # replace with your own address
metrics: true
autoscaler: true

podRoles:
  shop:
    namespace: shop
    serviceAccount: shop
    statements:
      - { Effect: Allow, Action: s3:GetObject, Resource: arn:aws:s3:::shop-pictures/* }

manifests:
  shop: { path: web-application/shop.yaml }
