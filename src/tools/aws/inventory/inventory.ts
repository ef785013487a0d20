import type { AwsCluster } from "../../../cluster/model.js";
import { Bucket } from "../bucket.js";
import type { AwsAccess } from "../client.js";
import { accountOf } from "../identity.js";
import { Parameters } from "../parameters.js";
import { findBalancers } from "./balancers.js";
import { findCompute } from "./compute.js";
import { findEks } from "./eks.js";
import { type Found, Search } from "./found.js";
import { findIdentities } from "./identities.js";
import { findNetwork } from "./network.js";

export type { Found };

/**
 * Asks each service itself. The Resource Groups Tagging API would be one call, but it lags, lists what is long
 * deleted, and knows neither IAM nor Auto Scaling.
 */
export async function takeInventory(access: AwsAccess, cluster: AwsCluster, owner?: string): Promise<Found[]> {
  const search = new Search(access, cluster);
  const [global, ...parts] = await Promise.all([
    findIdentities(search),
    findNetwork(search),
    findCompute(search),
    ...(cluster.eks ? [findEks(search)] : [findBalancers(search), findParameters(search)]),
    ...(cluster.edges.length > 0 ? [findBucket(search)] : []),
  ]);
  const regional = parts.flat();
  // IAM has no regions, so it also lists the roles of a namesake in another one.
  const owners = new Set([owner, ...regional.map((found) => found.owner)]);
  return [...regional, ...global.filter((found) => owners.has(found.owner))];
}

/** Those that OpenTofu makes. What machines store has no tags, and is found by its path. */
async function findParameters(search: Search): Promise<Found[]> {
  const parameters = new Parameters(search.access);
  const found = [search.names.endpointParameter, search.names.founderParameter].map(async (name) =>
    search.owned("aws_ssm_parameter", name, await parameters.tags(name)),
  );
  return (await Promise.all(found)).flat();
}

async function findBucket(search: Search): Promise<Found[]> {
  const bucket = new Bucket(search.access, search.names.bucket(await accountOf(search.access), search.access.region));
  return search.owned("aws_s3_bucket", bucket.name, await bucket.tags());
}
