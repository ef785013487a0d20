import { GetOpenIDConnectProviderCommand, IAMClient } from "@aws-sdk/client-iam";
import { issuerBucket, issuerHost } from "../../../cluster/issuer.js";
import type { AwsCluster } from "../../../cluster/model.js";
import { clientFor, unless } from "../client.js";
import { accountOf } from "../identity.js";
import { IssuerBucket } from "../issuer-bucket.js";
import { derive, type InventoryItem, type Search } from "./item.js";

/** The provider's name has the Region in it, so it cannot be that of a cluster with the same name elsewhere. */
export async function findIssuer(search: Search, cluster: AwsCluster): Promise<InventoryItem[]> {
  const account = await accountOf(search.access);
  const bucket = new IssuerBucket(search.access, issuerBucket(cluster, account));
  const arn = `arn:${cluster.aws.partition.id}:iam::${account}:oidc-provider/${issuerHost(cluster, account)}`;
  const command = new GetOpenIDConnectProviderCommand({ OpenIDConnectProviderArn: arn });
  const [provider, tags] = await Promise.all([
    unless(clientFor(IAMClient, search.access).send(command), "NoSuchEntityException"),
    bucket.tags(),
  ]);
  const [found] = search.owned("aws_s3_bucket", bucket.name, tags);
  // S3 gives every bucket a public access block. The module's own exists once the policy, which waits for it, does.
  const settings = ["aws_s3_bucket_public_access_block", "aws_s3_bucket_policy"];
  return [
    ...search.tagged("aws_iam_openid_connect_provider", arn, provider?.Tags),
    ...(found ? [found] : []),
    ...(found && (await bucket.hasPolicy()) ? settings.map((type) => derive(found, type, bucket.name)) : []),
  ];
}
