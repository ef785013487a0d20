import { createPublicKey, verify } from "node:crypto";
import { S3Control } from "@aws-sdk/client-s3-control";
import { IssuerBucket } from "../../src/tools/aws/issuer-bucket.js";

export const POD_ROLES = {
  orders: {
    namespace: "default",
    serviceAccount: "default",
    policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"],
  },
};

export const KUBEADM_ISSUER = "https://kubernetes.default.svc.cluster.local";
/** The example's issuer in the emulator's account. Users' trust policies hold such URLs, so the form never changes. */
export const OWN_ISSUER = "https://oidc-keelson-spot-lab-123456789012-eu-north-1-an.s3.eu-north-1.amazonaws.com";

export const issuerBucketIn = (access) =>
  new IssuerBucket(access, ["oidc-keelson-spot-lab-", "123456789012", "-eu-north-1-an"]);

/** Sets the account's S3 Block Public Access. The settings that are not named are off. */
export function blockPublicAccess(access, settings) {
  const client = new S3Control({ ...access, endpointProvider: () => ({ url: new URL(access.endpoint) }) });
  const off = {
    BlockPublicAcls: false,
    IgnorePublicAcls: false,
    BlockPublicPolicy: false,
    RestrictPublicBuckets: false,
  };
  return client.putPublicAccessBlock({
    AccountId: "123456789012",
    PublicAccessBlockConfiguration: { ...off, ...settings },
  });
}

const decode = (part) => JSON.parse(Buffer.from(part, "base64url").toString());
export const claimsOf = (token) => decode(token.split(".")[1]);

export async function tokenFrom(api, audiences = []) {
  const spec = { audiences, expirationSeconds: 7200 };
  await api
    .create("/api/v1/namespaces/default/serviceaccounts", { metadata: { name: "default" } })
    .catch(() => undefined);
  return (await api.create("/api/v1/namespaces/default/serviceaccounts/default/token", { spec })).status.token;
}

export async function isAccepted(api, token) {
  const { status } = await api.create("/apis/authentication.k8s.io/v1/tokenreviews", { spec: { token } });
  return status.authenticated === true;
}

/** Verifies a token as a stranger would: from its issuer to the discovery document, and from there to the key. */
export async function verifiesPublicly(access, token) {
  const read = async (url) =>
    url.startsWith(`${OWN_ISSUER}/`) &&
    JSON.parse((await issuerBucketIn(access).readAnonymously(url.slice(OWN_ISSUER.length + 1))) ?? "false");
  const [header, claims, signature] = token.split(".");
  const { iss } = decode(claims);
  const discovery = await read(`${iss}/.well-known/openid-configuration`);
  const { keys = [] } = discovery.issuer === iss && (await read(discovery.jwks_uri));
  const jwk = keys.find(({ kid, alg }) => kid === decode(header).kid && alg === decode(header).alg);
  if (!jwk) return false;
  const key = { key: createPublicKey({ key: jwk, format: "jwk" }), dsaEncoding: "ieee-p1363" };
  return verify("sha256", Buffer.from(`${header}.${claims}`), key, Buffer.from(signature, "base64url"));
}
