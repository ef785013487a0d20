# EKS in a company's VPC: its subnets, its permissions boundary, and access for a team.
version: 1
name: shop

kubernetes:
  distribution: eks
  version: "1.34"

aws:
  region: eu-west-1
  zones: [eu-west-1a, eu-west-1b]
  tags: { cost-centre: "4711" }
  permissionsBoundary: arn:aws:iam::123456789012:policy/workload-boundary
  vpc:
    id: vpc-0a1b2c3d4e5f60718
    subnets:
      eu-west-1a: { private: subnet-0a1b2c3d4e5f60001 }
      eu-west-1b: { private: subnet-0a1b2c3d4e5f60002 }
  extraTofu: company-eks/queue.tf

network:
  nodes: 10.40.0.0/16 # the VPC's range
  services: 172.20.0.0/16

api:
  public: false
  allowCidrs: [10.0.0.0/8] # the offices, through the company's network

eks:
  logs: [api, audit]
  access:
    platform: { principal: arn:aws:iam::123456789012:role/platform, policy: cluster-admin }
    developers: { principal: arn:aws:iam::123456789012:role/developers, policy: edit, namespaces: [shop] }
  podRoles:
    orders:
      namespace: shop
      serviceAccount: orders
      policies: [arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess]
  addons:
    metrics-server: {}

storage: true

pools:
  general:
    count: 4
    capacity: spot
    spot: { onDemandBase: 2, maxPrice: 0.08 }
    instanceTypes: [m6i.large, m5.large]
    policies: [arn:aws:iam::aws:policy/CloudWatchAgentServerPolicy]
    securityGroups: [sg-0a1b2c3d4e5f60003] # the database admits this one

manifests:
  shop: { path: company-eks/shop.yaml }

charts:
  orders:
    chart: ./company-eks/orders
    namespace: shop
    after: [shop]
    secretValues:
      database.password: { env: ORDERS_DB_PASSWORD }
