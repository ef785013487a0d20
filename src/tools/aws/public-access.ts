import { GetPublicAccessBlockCommand, S3ControlClient } from "@aws-sdk/client-s3-control";
import type { PublicAccessBlock } from "../../checks/account-facts.js";
import { issuerBucket } from "../../cluster/issuer.js";
import type { AwsCluster } from "../../cluster/model.js";
import { type AwsAccess, clientFor, unless } from "./client.js";
import { IssuerBucket } from "./issuer-bucket.js";

/** The account's S3 Block Public Access settings, including those that its organization enforces. */
export async function lookUpPublicAccessBlock(access: AwsAccess, AccountId: string): Promise<PublicAccessBlock> {
  const { endpoint } = access;
  // The SDK would put the account's id in front of the host name even of an explicit endpoint.
  const asGiven = endpoint && { endpointProvider: () => ({ url: new URL(endpoint) }) };
  const request = clientFor(S3ControlClient, { ...access, ...asGiven }).send(
    new GetPublicAccessBlockCommand({ AccountId }),
  );
  return (await unless(request, "NoSuchPublicAccessBlockConfiguration"))?.PublicAccessBlockConfiguration ?? {};
}

/** BlockPublicPolicy refuses only new policies, so it does no harm once the issuer's bucket has its own. */
export async function lookUpIssuerBlock(
  access: AwsAccess,
  account: string,
  cluster: AwsCluster,
): Promise<PublicAccessBlock> {
  const block = await lookUpPublicAccessBlock(access, account);
  const bucket = new IssuerBucket(access, issuerBucket(cluster, account));
  return block.BlockPublicPolicy && (await bucket.hasPolicy()) ? { ...block, BlockPublicPolicy: false } : block;
}
