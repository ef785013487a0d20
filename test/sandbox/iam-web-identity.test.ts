/** sts:AssumeRoleWithWebIdentity, with tokens that the test signs and keys that it publishes in the emulated S3. */
import { generateKeyPairSync, sign } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { ACCOUNT } from "../../src/sandbox/aws/cloud.js";
import { IssuerBucket } from "../../src/tools/aws/issuer-bucket.js";
import { allow, arn, emulatedAccount, REGION, textOf, trusting } from "../support/emulated-iam.js";

const AUDIENCE = "sts.amazonaws.com";
const SUBJECT = "system:serviceaccount:shop:web";
const DISCOVERY = ".well-known/openid-configuration";
const NO_KEY = "Couldn't retrieve verification key";
const RSA = generateKeyPairSync("rsa", { modulusLength: 2048 });
const OTHER = generateKeyPairSync("rsa", { modulusLength: 2048 });
const EC = generateKeyPairSync("ec", { namedCurve: "P-256" });

let account;
let count = 0;

beforeAll(async () => {
  account = await emulatedAccount();
});

const now = () => Math.floor(Date.now() / 1000);
const encoded = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const block = (settings) => ({ BlockPublicAcls: true, IgnorePublicAcls: true, ...settings });
const openPolicy = (bucket, key = "*") =>
  textOf({ ...allow("s3:GetObject", `arn:aws:s3:::${bucket}/${key}`), Principal: "*" });

/** An issuer of its own bucket, its IAM provider, and a role that trusts one of its subjects. */
async function newIssuer() {
  const { s3, iam, sts } = account.admin;
  const Bucket = `issuer-${++count}`;
  const host = `${Bucket}.s3.${REGION}.amazonaws.com`;
  const url = `https://${host}`;
  const put = (Key, document, more = {}) => s3.putObject({ Bucket, Key, Body: JSON.stringify(document), ...more });
  const discovery = {
    issuer: url,
    jwks_uri: `${url}/keys`,
    response_types_supported: ["id_token"],
    subject_types_supported: ["public"],
    id_token_signing_alg_values_supported: ["RS256", "ES256"],
  };
  const keys = Object.entries({ rsa: RSA, ec: EC }).map(([kid, { publicKey }]) => ({
    ...publicKey.export({ format: "jwk" }),
    kid,
    use: "sig",
  }));
  await s3.createBucket({ Bucket });
  await s3.putPublicAccessBlock({ Bucket, PublicAccessBlockConfiguration: block({}) });
  await s3.putBucketPolicy({ Bucket, Policy: openPolicy(Bucket) });
  await Promise.all([put(DISCOVERY, discovery), put("keys", { keys })]);
  const { OpenIDConnectProviderArn: provider } = await iam.createOpenIDConnectProvider({
    Url: url,
    ClientIDList: [AUDIENCE],
  });
  const condition = { StringEquals: { [`${host}:sub`]: SUBJECT, [`${host}:aud`]: AUDIENCE } };
  const RoleArn = await account.role(Bucket, [allow("ec2:DescribeVpcs")], {
    AssumeRolePolicyDocument: trusting({ Federated: provider }, "sts:AssumeRoleWithWebIdentity", condition),
  });
  const token = (claims = {}, header = {}, { privateKey } = RSA) => {
    const all = { iss: url, sub: SUBJECT, aud: [AUDIENCE], nbf: now(), exp: now() + 600, ...claims };
    const text = `${encoded({ alg: "RS256", kid: "rsa", ...header })}.${encoded(all)}`;
    const signature = sign("sha256", Buffer.from(text), { key: privateKey, dsaEncoding: "ieee-p1363" });
    return `${text}.${signature.toString("base64url")}`;
  };
  const exchange = (WebIdentityToken = token(), more = {}) =>
    sts.assumeRoleWithWebIdentity({ RoleArn, RoleSessionName: "pod", WebIdentityToken, ...more });
  return { s3, iam, Bucket, url, provider, discovery, keys, put, token, exchange };
}

/** The code and the message that AWS would give, and the emulator's explanation. */
async function refusalOf(exchange) {
  const {
    Code,
    message,
    $response,
    Error: error,
  } = await exchange.then(
    () => expect.unreachable("The exchange succeeded"),
    (thrown) => thrown,
  );
  return [error?.Code ?? Code, `${message} | ${decodeURIComponent($response.headers["x-keelson-cause"])}`];
}

describe("a valid token", () => {
  test("gets credentials that are judged by the role's policies", async () => {
    const { exchange, Bucket, provider } = await newIssuer();
    const answer = await exchange();
    expect(answer).toMatchObject({ SubjectFromWebIdentityToken: SUBJECT, Audience: AUDIENCE, Provider: provider });
    expect(answer.Credentials.Expiration.getTime()).toBeGreaterThan(Date.now());
    const pod = account.as(answer.Credentials.AccessKeyId);
    expect((await pod.sts.getCallerIdentity({})).Arn).toBe(`arn:aws:sts::${ACCOUNT}:assumed-role/${Bucket}/pod`);
    expect(await account.attempt(() => pod.ec2.describeVpcs({}))).toMatchObject({ error: undefined, unjudged: [] });
    expect((await account.attempt(() => pod.ec2.describeSubnets({}))).error.name).toBe("UnauthorizedOperation");
  });

  test("may be signed with an elliptic curve, and may limit its session", async () => {
    const { exchange, token } = await newIssuer();
    const Policy = textOf(allow("ec2:DescribeSubnets"));
    const { Credentials } = await exchange(token({}, { alg: "ES256", kid: "ec" }, EC), { Policy });
    await expect(account.as(Credentials.AccessKeyId).ec2.describeVpcs({})).rejects.toThrow("session policy");
  });

  test("is left unjudged for a role of another account", async () => {
    const { exchange, token } = await newIssuer();
    const RoleArn = "arn:aws:iam::210987654321:role/given";
    expect(await account.attempt(() => exchange(token(), { RoleArn }))).toMatchObject({
      error: undefined,
      unjudged: [{ caller: SUBJECT, action: "sts:AssumeRoleWithWebIdentity" }],
    });
  });
});

describe("STS refuses", () => {
  let issuer;
  beforeAll(async () => {
    issuer = await newIssuer();
  });

  test.each([
    ["another subject", [{ sub: `${SUBJECT}2` }], "AccessDenied", `but the key is ${SUBJECT}2`],
    ["another audience", [{ aud: ["api"] }], "InvalidIdentityToken", "Incorrect token audience"],
    [
      "an unknown issuer",
      [{ iss: "https://kubernetes.default.svc" }],
      "InvalidIdentityToken",
      "No OpenIDConnect provider",
    ],
    ["an expired token", [{ exp: now() - 3600 }], "ExpiredTokenException", "Token expired"],
    ["a token from the future", [{ nbf: now() + 7200 }], "InvalidIdentityToken", "not yet valid"],
    ["a token without an expiry", [{ exp: undefined }], "InvalidIdentityToken", "not a valid JWT"],
    ["an unpublished key", [{}, { kid: "new" }], "InvalidIdentityToken", "no key with the token's id"],
    ["another key's signature", [{}, {}, OTHER], "InvalidIdentityToken", "does not verify"],
    ["a token that claims no algorithm", [{}, { alg: "none" }], "InvalidIdentityToken", "does not verify"],
  ])("%s", async (_, made, code, words) => {
    expect(await refusalOf(issuer.exchange(issuer.token(...made)))).toEqual([code, expect.stringContaining(words)]);
  });

  test.each([
    [{ WebIdentityToken: "nonsense" }, "InvalidIdentityToken", "not a valid JWT"],
    [{ RoleArn: arn("iam", "role/absent") }, "AccessDenied", "does not exist"],
    [{ RoleSessionName: "a pod" }, "ValidationError", "RoleSessionName"],
    [{ DurationSeconds: 7200 }, "ValidationError", "MaxSessionDuration"],
  ])("the request %j", async (more, code, words) => {
    expect(await refusalOf(issuer.exchange(issuer.token(), more))).toEqual([code, expect.stringContaining(words)]);
  });

  test("a role that trusts another issuer's subject of the same name, or every AWS principal", async () => {
    const AssumeRolePolicyDocument = trusting({ AWS: "*" }, "sts:AssumeRoleWithWebIdentity");
    const RoleArn = await account.role("everyone", [], { AssumeRolePolicyDocument });
    const refused = ["AccessDenied", expect.stringContaining("names another principal")];
    expect(await refusalOf(issuer.exchange((await newIssuer()).token()))).toEqual(refused);
    expect(await refusalOf(issuer.exchange(issuer.token(), { RoleArn }))).toEqual(refused);
  });
});

describe("STS reads the documents as an anonymous caller", () => {
  const restricted = block({ RestrictPublicBuckets: true });
  test.each([
    ["has no policy", ({ s3, Bucket }) => s3.deleteBucketPolicy({ Bucket })],
    ["covers only", ({ s3, Bucket }) => s3.putBucketPolicy({ Bucket, Policy: openPolicy(Bucket, DISCOVERY) })],
    [
      "RestrictPublicBuckets",
      ({ s3, Bucket }) => s3.putPublicAccessBlock({ Bucket, PublicAccessBlockConfiguration: restricted }),
    ],
    ["the object does not exist", ({ s3, Bucket }) => s3.deleteObject({ Bucket, Key: "keys" })],
    ["encrypted with a KMS key", ({ put, keys }) => put("keys", { keys }, { ServerSideEncryption: "aws:kms" })],
    ["is that of", ({ put, discovery, url }) => put(DISCOVERY, { ...discovery, issuer: `${url}/` })],
    ["lacks jwks_uri", ({ put, discovery }) => put(DISCOVERY, { ...discovery, jwks_uri: undefined })],
    [
      "not an HTTPS address of S3",
      ({ put, discovery }) => put(DISCOVERY, { ...discovery, jwks_uri: "https://api.invalid/keys" }),
    ],
    [
      `is in ${REGION}`,
      ({ put, discovery }) =>
        put(DISCOVERY, { ...discovery, jwks_uri: discovery.jwks_uri.replace(REGION, "eu-west-1") }),
    ],
  ])("%s", async (words, spoil) => {
    const issuer = await newIssuer();
    await spoil(issuer);
    const [code, said] = await refusalOf(issuer.exchange());
    expect([code, said, said]).toEqual([
      "InvalidIdentityToken",
      expect.stringContaining(NO_KEY),
      expect.stringContaining(words),
    ]);
  });

  test("and so does anyone else who sends no signature", async () => {
    const { s3, Bucket, keys } = await newIssuer();
    const bucket = new IssuerBucket({ ...account.cloud.sdkSettings, region: REGION }, [Bucket, "", ""]);
    const read = (key) => account.attempt(() => bucket.readAnonymously(key));
    expect(await read("keys")).toMatchObject({ result: JSON.stringify({ keys }), unjudged: [], judged: 1 });
    expect(await read("absent")).toMatchObject({ result: undefined, error: undefined });
    await s3.putPublicAccessBlock({ Bucket, PublicAccessBlockConfiguration: restricted });
    expect(await read("keys")).toMatchObject({ result: undefined, error: undefined, denied: [] });
  });

  test("a new bucket refuses a public policy until its public access block allows one", async () => {
    const [{ s3 }, Bucket] = [account.user, "blocked"];
    await s3.createBucket({ Bucket });
    const open = () => s3.putBucketPolicy({ Bucket, Policy: openPolicy(Bucket) });
    await expect(open()).rejects.toThrow("BlockPublicPolicy");
    await s3.putPublicAccessBlock({ Bucket, PublicAccessBlockConfiguration: block({}) });
    await open();
  });
});
