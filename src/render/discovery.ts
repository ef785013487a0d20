/** The OpenID Connect documents with which AWS verifies the tokens of a kubeadm cluster. */
import { createHash, createPublicKey } from "node:crypto";
import { ISSUER_OBJECT } from "../cluster/issuer.js";

const EC_ALGORITHMS: Readonly<Record<string, string>> = { "P-256": "ES256", "P-384": "ES384", "P-521": "ES512" };

/** A token names its key by the SHA-256 of the key's DER encoding. */
export function webKeyOf(publicKey: string): { readonly kid: string; readonly alg: string } {
  const key = createPublicKey(publicKey);
  const jwk = key.export({ format: "jwk" });
  const der = key.export({ type: "spki", format: "der" });
  const kid = createHash("sha256").update(der).digest("base64url");
  return Object.assign({ use: "sig", kid, alg: EC_ALGORITHMS[jwk.crv ?? ""] ?? "RS256" }, jwk);
}

/** Gives the documents by their keys in the bucket. `publicKey` is the text of sa.pub. */
export function discoveryDocuments(url: string, publicKey: string): Map<string, string> {
  const key = webKeyOf(publicKey);
  const discovery = {
    issuer: url,
    jwks_uri: `${url}/${ISSUER_OBJECT.keys}`,
    // OpenID Connect requires this field, although nobody logs in here.
    authorization_endpoint: "urn:kubernetes:programmatic_authorization",
    response_types_supported: ["id_token"],
    subject_types_supported: ["public"],
    id_token_signing_alg_values_supported: [key.alg],
    claims_supported: ["aud", "exp", "iat", "iss", "sub"],
  };
  return new Map([
    [ISSUER_OBJECT.keys, JSON.stringify({ keys: [key] })],
    [ISSUER_OBJECT.discovery, JSON.stringify(discovery)],
  ]);
}
