/** What the tests of pod roles share. */
export const ORDERS = { namespace: "shop", serviceAccount: "orders" };
export const EXISTING_ROLE = "arn:aws:iam::123456789012:role/teams/billing";
export const PODS = "/api/v1/namespaces/shop/pods";

export const STATEMENTS = [
  { Action: ["s3:GetObject", "s3:PutObject"], Resource: "arn:aws:s3:::orders/${aws:username}/%{x}/*" },
  {
    Sid: "OnlyOverTls",
    Effect: "Deny",
    NotAction: "sts:*",
    NotResource: ["arn:aws:s3:::public/*"],
    Condition: { Bool: { "aws:SecureTransport": false }, StringLike: { "s3:prefix": ["${aws:userid}/*", "a"] } },
  },
];

const account = (name) => ({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace: "shop" } });

export const podOf = (name, serviceAccountName, spec = {}, metadata = {}) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, namespace: "shop", ...metadata },
  spec: {
    serviceAccountName,
    automountServiceAccountToken: false,
    containers: [{ name: "app", image: "app" }],
    ...spec,
  },
});

/** A manifest with the namespace, its ServiceAccounts, and these objects. */
export const shopWith = (...objects) =>
  [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } },
    ...["default", "orders", "billing", "other"].map(account),
    ...objects,
  ]
    .map((one) => JSON.stringify(one))
    .join("\n---\n");

export const envOf = ({ env = [] }) => Object.fromEntries(env.map(({ name, value }) => [name, value]));
