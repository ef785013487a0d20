import { listOf } from "../words.js";
import { FailedLookup, type PublicAccessBlock } from "./account-facts.js";
import type { OnlineSubject } from "./online.js";
import type { Rule } from "./rule.js";

const SETTINGS = ["BlockPublicPolicy", "RestrictPublicBuckets"] as const;

export function publicAccessProblem(
  account: string,
  block: PublicAccessBlock,
): { message: string; hint: string } | undefined {
  const blocking = SETTINGS.filter((setting) => block[setting]);
  if (blocking.length === 0) return undefined;
  const settings = "BlockPublicAcls=true,IgnorePublicAcls=true,BlockPublicPolicy=false,RestrictPublicBuckets=false";
  return {
    message: `The account ${account} has ${listOf(blocking)} on in S3 Block Public Access, so AWS could not read the cluster's public key and no pod would get its role`,
    hint: `Make sure that your other buckets block public access themselves, and run \`aws s3control put-public-access-block --account-id ${account} --public-access-block-configuration ${settings}\`. If your organization enforces the block, ask for an exception, or use EKS, whose pod roles need no bucket.`,
  };
}

export const onlineIssuerRules: readonly Rule<OnlineSubject>[] = [
  {
    id: "online/public-access-block",
    severity: "error",
    explanation:
      "On kubeadm, STS verifies a pod's token with two documents that it reads from an S3 bucket without credentials. The account's S3 Block Public Access overrides the bucket's: BlockPublicPolicy refuses the bucket's policy, and RestrictPublicBuckets refuses the reads.",
    *find({ spec, cluster, facts: { account, publicAccessBlock: block } }) {
      const problem = block && !(block instanceof FailedLookup) && publicAccessProblem(account, block);
      if (!problem) return;
      const addon = (["loadBalancers", "autoscaler", "dns"] as const).find((key) => spec[key]);
      yield { path: cluster.podRoles[0]?.path ?? [addon ?? "aws"], atKey: true, ...problem };
    },
  },
];
