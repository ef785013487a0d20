import { S3 } from "@aws-sdk/client-s3";
import { expect, test } from "vitest";
import { compile } from "../../src/checks/compile.js";
import { down, outputs, plan, status, up } from "../../src/index.js";
import { apiOf, standInCharts } from "../support/charts.js";
import {
  blockPublicAccess,
  claimsOf,
  isAccepted,
  issuerBucketIn,
  KUBEADM_ISSUER,
  OWN_ISSUER,
  POD_ROLES,
  tokenFrom,
  verifiesPublicly,
} from "../support/issuer.js";
import { edited, projectOf } from "../support/project.js";
import { sandboxForTest } from "../support/sandbox.js";

process.env.KEELSON_CHART_DIR = standInCharts();

const KEYS = "openid/v1/jwks";

test("a running cluster gets the issuer, has it repaired and loses it, and no token becomes invalid", async () => {
  const [without, withRole] = await Promise.all(
    [undefined, POD_ROLES].map((podRoles) => projectOf(edited({ "pools.batch": undefined, podRoles }))),
  );
  const sandbox = await sandboxForTest();
  const options = { world: sandbox.world };
  const access = { ...sandbox.cloud.administrator, region: "eu-north-1" };
  const bucket = issuerBucketIn(access);
  const health = async () => (await status(withRole, options)).layers.find(({ id }) => id === "issuer");
  await sandbox.seed(compile(withRole).cluster);
  const empty = await sandbox.cloud.census(access.region);
  await up(without, options);
  const api = await apiOf(sandbox);
  const before = await tokenFrom(api);

  await blockPublicAccess(access, { BlockPublicPolicy: true });
  await expect(up(withRole, options)).rejects.toThrow(/has BlockPublicPolicy on/);
  await blockPublicAccess(access, {});
  const { changes } = await up(withRole, options);
  expect(changes).toContainEqual({ address: `issuer.${KEYS}`, action: "create" });
  expect(changes.filter(({ address }) => /^(aws_instance|aws_launch_template|pool)\./.test(address))).toEqual([]);
  const [during, forSts] = [await tokenFrom(api), await tokenFrom(api, ["sts.amazonaws.com"])];
  expect([await isAccepted(api, before), await isAccepted(api, forSts)]).toEqual([true, false]);
  expect(await verifiesPublicly(access, forSts)).toBe(true);
  expect(JSON.parse(await bucket.read(KEYS))).toEqual(await api.get(`/${KEYS}`));
  expect((await outputs(withRole, options)).outputs).toMatchObject({
    oidc_issuer: OWN_ISSUER,
    oidc_provider_arn: OWN_ISSUER.replace("https://", "arn:aws:iam::123456789012:oidc-provider/"),
  });
  await bucket.write("other", "private");
  expect(await bucket.readAnonymously("other")).toBeUndefined();

  await new S3(access).deleteBucketPolicy({ Bucket: bucket.name });
  await bucket.write(KEYS, '{"keys":[]}');
  expect((await health()).detail).toMatch(
    /jwks is not this cluster's.*\n.*configuration cannot be read without credentials/,
  );
  expect((await up(withRole, options)).changes).toMatchObject([
    { address: "aws_s3_bucket_policy.issuer", drift: true },
    { address: `issuer.${KEYS}`, action: "update", drift: true },
  ]);
  expect((await health()).status).toBe("healthy");
  expect((await plan(withRole, options)).changed).toBe(false);

  await up(without, options);
  expect(claimsOf(await tokenFrom(api)).iss).toBe(KUBEADM_ISSUER);
  expect([await isAccepted(api, before), await isAccepted(api, during)]).toEqual([true, true]);
  await down(without, { ...options, deleteBackups: true });
  expect(await sandbox.cloud.census(access.region)).toEqual(empty);
  expect(await sandbox.cloud.control("iam/report")).toMatchObject({ unjudged: [] });
});
