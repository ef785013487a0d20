import type { AccountFacts } from "../checks/account-facts.js";
import { resolve } from "../cluster/resolve.js";
import { startsWith } from "../spec/diagnostic.js";
import type { Project } from "../spec/load.js";
import { explainAwsError } from "../tools/aws/client.js";
import { lookUpAccount } from "../tools/aws/lookups.js";
import type { World } from "./world.js";

/** What the account says about a project, or nothing when the file does not say which region to ask. */
export async function accountFacts(project: Project, world: World | undefined): Promise<AccountFacts | undefined> {
  const { content, attachments, lock } = project;
  if (!content || content.gaps.some((gap) => startsWith(["aws", "region"], gap))) return undefined;
  const cluster = resolve(content.spec, attachments, lock);
  return lookUpAccount({ ...world?.aws, region: cluster.aws.region }, cluster).catch((error: unknown) => {
    throw explainAwsError(error);
  });
}
