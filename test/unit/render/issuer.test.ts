import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { partitionOf, REGIONS } from "../../../src/catalog/regions.js";
import { compile } from "../../../src/checks/compile.js";
import { issuerBucket, issuerUrl } from "../../../src/cluster/issuer.js";
import { Names } from "../../../src/cluster/names.js";
import { madeWith } from "../../../src/render/boot/made-with.js";
import { discoveryDocuments } from "../../../src/render/discovery.js";
import { bootDigests } from "../../../src/targets/aws/kubeadm/members.js";
import { POD_ROLES } from "../../support/issuer.js";
import { edited, projectOf } from "../../support/project.js";

const ACCOUNT = "111122223333";
const located = (name, region) => ({ names: new Names(name), aws: { region, partition: partitionOf(region) } });

test.for([
  ["cn-north-1", "oidc-keelson-shop-111122223333-cn-north-1-an.s3.cn-north-1.amazonaws.com.cn"],
  ["us-gov-west-1", "oidc-keelson-shop-111122223333-us-gov-west-1-an.s3.us-gov-west-1.amazonaws.com"],
  ["me-south-1", "oidc-keelson-shop-111122223333-me-south-1.s3.me-south-1.amazonaws.com"],
])("the issuer's URL in %s", ([region, host]) => {
  expect(issuerUrl(located("shop", region), ACCOUNT)).toBe(`https://${host}`);
});

test("the bucket of a cluster with a long name is a valid one in every Region", () => {
  for (const region of REGIONS)
    expect(issuerBucket(located("a".repeat(40), region), ACCOUNT).join("")).toMatch(/^[a-z][a-z\d-]{1,61}[a-z\d]$/);
});

test("the issuer changes neither what a worker nor what a control plane counts as booted with", async () => {
  const digests = async (podRoles) => {
    const { cluster } = compile(await projectOf(edited({ podRoles })));
    return [bootDigests(cluster), cluster.pools.map((pool) => madeWith(cluster, pool))];
  };
  expect(await digests(POD_ROLES)).toEqual(await digests(undefined));
});

test.for([
  ["P-256", "ES256"],
  ["P-384", "ES384"],
])("a %s key, which kubeadm's encryptionAlgorithm can ask for, is published as %s", ([namedCurve, alg]) => {
  const publicKey = generateKeyPairSync("ec", { namedCurve }).publicKey.export({ type: "spki", format: "pem" });
  const [keys, discovery] = [...discoveryDocuments("https://a.example", publicKey).values()].map((one) =>
    JSON.parse(one),
  );
  expect([keys.keys[0].alg, discovery.id_token_signing_alg_values_supported]).toEqual([alg, [alg]]);
});
