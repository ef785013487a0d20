import { deployment } from "../../../support/contents.js";
import { COMPANY, EXAMPLE, WAVELENGTH } from "../../../support/project.js";
import { account, asKind, chart, storageClass, testMistakes } from "../../../support/serving.js";

const role = (serviceAccount, name = "default") => ({ "eks.podRoles.app": { namespace: name, serviceAccount } });
const controller = (values) => chart("aws-load-balancer-controller", values);
const CONTROLLER_ROLE = role("extra-aws-load-balancer-controller");
const backup = (pod = {}, container = {}) =>
  asKind(
    "CronJob",
    deployment({
      pod,
      container: { image: "public.ecr.aws/aws-cli/aws-cli:2.27.0", args: ["s3", "sync", "/a", "s3://b"], ...container },
    }),
  );
const EFS = { "eks.addons.aws-efs-csi-driver": {} };
const ACCESS_POINTS = storageClass("efs", "efs.csi.aws.com", { parameters: { provisioningMode: "efs-ap" } });
const REGION = { name: "AWS_REGION", value: "eu-west-3" };
const issuer = {
  apiVersion: "cert-manager.io/v1",
  kind: "ClusterIssuer",
  metadata: { name: "acme" },
  spec: { acme: { solvers: [{ dns01: { route53: { region: "eu-west-3" } } }] } },
};
const reading = (pod = {}) =>
  deployment({ pod, container: { command: ["curl", "http://169.254.169.254/latest/meta-data/"] } });

testMistakes("aws/no-instance-metadata", [
  ...[
    ["aws-load-balancer-controller", "aws-load-balancer-controller", "kube-system"],
    ["aws-efs-csi-driver", "efs-csi-controller-sa", "kube-system"],
    ["aws-fsx-csi-driver", "fsx-csi-controller-sa", "kube-system"],
    ["aws-mountpoint-s3-csi-driver", "s3-csi-driver-sa", "kube-system"],
    ["aws-privateca-connector-for-kubernetes", "aws-privateca-issuer", "aws-privateca-issuer"],
    ["amazon-cloudwatch-observability", "cloudwatch-agent", "amazon-cloudwatch"],
  ].map(([name, account, namespace]) => {
    const [changes, objects] = [{ [`eks.addons.${name}`]: {} }, [storageClass("lustre", "fsx.csi.aws.com")]];
    const right = { changes: { ...changes, ...role(account, namespace) }, objects };
    return [
      `the add-on ${name}`,
      WAVELENGTH,
      { changes, objects },
      new RegExp(`${account} in the namespace ${namespace}`),
      right,
    ];
  }),
  [
    "the EFS add-on",
    WAVELENGTH,
    { changes: EFS, objects: [ACCESS_POINTS] },
    /efs-csi-controller-sa/,
    { changes: EFS, objects: [storageClass("efs", "efs.csi.aws.com")] },
    { changes: { ...EFS, ...role("efs-csi-controller-sa", "kube-system") }, objects: [ACCESS_POINTS] },
  ],
  [
    "an application with only a Region",
    WAVELENGTH,
    [deployment({ container: { env: [REGION] } })],
    /its credentials/,
    { objects: [deployment({ container: { env: [REGION] } })], changes: role("default") },
  ],
  [
    "an issuer for Route 53",
    WAVELENGTH,
    { objects: [issuer], changes: chart("cert-manager") },
    /extra-cert-manager/,
    { objects: [issuer], changes: { ...chart("cert-manager"), ...role("extra-cert-manager") } },
  ],
  [
    "a chart without a role",
    WAVELENGTH,
    { changes: chart("cluster-autoscaler") },
    /ServiceAccount extra-aws-cluster-autoscaler/,
    { changes: { ...chart("cluster-autoscaler"), ...role("extra-aws-cluster-autoscaler") } },
  ],
  [
    "a chart without its VPC",
    WAVELENGTH,
    { changes: { ...controller({}), ...CONTROLLER_ROLE } },
    /its vpcId from/,
    { changes: { ...controller({ vpcTags: { team: "a" } }), ...CONTROLLER_ROLE } },
  ],
  [
    "a chart on kubeadm",
    EXAMPLE,
    { changes: chart("external-dns") },
    /extra-external-dns in the namespace default a role in podRoles/,
    { changes: chart("external-dns", { provider: { name: "cloudflare" } }) },
    {
      changes: chart("external-dns", {
        env: [{ name: "AWS_ACCESS_KEY_ID", valueFrom: { secretKeyRef: { name: "dns", key: "id" } } }],
      }),
    },
  ],
  [
    "the AWS CLI",
    WAVELENGTH,
    [backup()],
    /its credentials/,
    { objects: [account("backup"), backup({ serviceAccountName: "backup" })], changes: role("backup") },
    [backup({ hostNetwork: true })],
    [backup({}, { envFrom: [{ secretRef: { name: "keys" } }] })],
  ],
  [
    "a look-up",
    EXAMPLE,
    [reading()],
    /reads instance metadata/,
    [reading({ hostNetwork: true })],
    [deployment({ container: { env: [{ name: "NO_PROXY", value: "localhost,169.254.169.254" }] } })],
  ],
  [
    "the EBS add-on alone",
    WAVELENGTH,
    { changes: { "eks.addons.aws-ebs-csi-driver": {} } },
    /storage: true/,
    { changes: { "eks.addons.aws-ebs-csi-driver": {}, storage: true } },
  ],
]);

const ANNOTATED = { annotations: { "eks.amazonaws.com/role-arn": "arn:aws:iam::123456789012:role/app" } };

testMistakes("aws/role-annotation", [
  [
    "beside a pod role",
    COMPANY,
    { changes: { "charts.orders.values": { serviceAccount: ANNOTATED } } },
    /Remove the annotation/,
    {},
  ],
  [
    "a ServiceAccount",
    WAVELENGTH,
    [account("app", ANNOTATED)],
    /a role in podRoles/,
    { objects: [account("app")], changes: role("app") },
    {
      objects: [account("app", ANNOTATED)],
      changes: { "aws.extraTofu": "oidc.tf" },
      files: { "oidc.tf": 'resource "aws_iam_openid_connect_provider" "own" {}\n' },
    },
  ],
  [
    "a chart's values",
    EXAMPLE,
    { changes: chart("shop", { serviceAccount: ANNOTATED }) },
    /values.serviceAccount.annotations/,
    { changes: chart("shop") },
  ],
]);

testMistakes("eks/unused-pod-role", [
  [
    "no such account",
    WAVELENGTH,
    { changes: role("app") },
    /nothing in the file creates/,
    { changes: role("app"), objects: [account("app")] },
    { changes: { ...role("app"), ...chart("shop") } },
    { changes: role("app"), live: [account("app")] },
  ],
  [
    "a misspelt account",
    COMPANY,
    { changes: { "eks.podRoles.orders.serviceAccount": "order" } },
    /Did you mean orders/,
    {},
  ],
  [
    "another namespace",
    COMPANY,
    { changes: { "eks.podRoles.orders.namespace": "store" } },
    /orders.namespace .*namespace shop/,
    {},
  ],
  [
    "a chart's own name for it",
    WAVELENGTH,
    { changes: { ...chart("karpenter"), ...role("karpenter") } },
    /Did you mean extra-karpenter/,
    { changes: { ...chart("karpenter", { serviceAccount: { name: "karpenter" } }), ...role("karpenter") } },
  ],
  [
    "no pod uses it",
    WAVELENGTH,
    { changes: role("app"), objects: [account("app"), deployment(), deployment({ name: "b" })] },
    /No pod runs as/,
    {
      changes: role("app"),
      objects: [account("app"), deployment({ pod: { serviceAccountName: "app" } }), deployment({ name: "b" })],
    },
  ],
]);
