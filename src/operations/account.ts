import type { AccountFacts } from "../checks/account-facts.js";
import { diagnose, inFileOrder } from "../checks/diagnose.js";
import { resolve } from "../cluster/resolve.js";
import { resolveTalos } from "../cluster/talos/resolve.js";
import { type Diagnostic, type Path, startsWith } from "../config/diagnostic.js";
import type { Project } from "../config/load.js";
import { isOnAws } from "../config/schema/cluster.js";
import { hasAws, type World } from "../engine/world.js";
import { TalosSession } from "../targets/talos/context.js";
import { judgeHost } from "../targets/talos/plan.js";
import { explainAwsError } from "../tools/aws/client.js";
import { lookUpAccount } from "../tools/aws/lookups.js";

const isFaulty = ({ content }: Project, path: Path): boolean =>
  content?.gaps.some((gap) => startsWith(path, gap)) ?? true;

/** What the account says about a project, or nothing when the file does not say which region to ask. */
export async function accountFacts(project: Project, world: World | undefined): Promise<AccountFacts | undefined> {
  const { content: { spec } = {}, attachments, lock } = project;
  if (!spec || !isOnAws(spec) || isFaulty(project, ["aws", "region"])) return undefined;
  const cluster = resolve(spec, attachments, lock);
  const settings = world && hasAws(world) ? world.aws : {};
  return lookUpAccount({ ...settings, region: cluster.aws.region }, cluster).catch((error: unknown) => {
    throw explainAwsError(error);
  });
}

/** Every mistake in a project, with those that only its account or its libvirt host shows. */
export async function diagnoseOnline(project: Project, world: World | undefined): Promise<Diagnostic[]> {
  const { content: { spec } = {}, attachments, lock } = project;
  if (!spec || isOnAws(spec)) return diagnose(project, await accountFacts(project, world));
  if (isFaulty(project, ["libvirt", "uri"])) return diagnose(project);
  const cluster = resolveTalos(spec, attachments, lock);
  return TalosSession.with(project, cluster, { world }, async (session) => {
    const found = await session.survey(cluster);
    return inFileOrder([...diagnose(project), ...(found ? await judgeHost(session, cluster, found) : [])]);
  });
}
