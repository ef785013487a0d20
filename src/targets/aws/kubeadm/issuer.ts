/** Keeps the discovery documents in the issuer's bucket in step with the key that the control plane signs with. */
import { FailedLookup, orUnanswered } from "../../../checks/account-facts.js";
import { publicAccessProblem } from "../../../checks/online-issuer.js";
import { hasIssuer, ISSUER_OBJECT, issuerUrl } from "../../../cluster/issuer.js";
import type { Change } from "../../../engine/events.js";
import type { Phase } from "../../../engine/phase.js";
import { failure, type KeelsonError } from "../../../errors.js";
import { ISSUER_POLICY } from "../../../render/aws/issuer.js";
import { discoveryDocuments } from "../../../render/discovery.js";
import type { AwsContext } from "../context.js";
import type { AwsPlan } from "../plan.js";

export interface IssuerPlan {
  readonly changes: readonly Change[];
  readonly notes: readonly string[];
  /** Present when the account would block the documents. */
  readonly refusal?: KeelsonError;
}

/** A control plane stores its keys before its kubeconfig, so they are in SSM by the time the API can be reached. */
export async function desiredDocuments({ services, session, account }: AwsContext): Promise<Map<string, string>> {
  const name = `${session.desired.names.keyFolder}/sa.pub`;
  const publicKey = (await services.parameters.get(name)) ?? "";
  try {
    return discoveryDocuments(issuerUrl(session.desired, account), publicKey);
  } catch {
    throw failure(
      "state-damaged",
      `The SSM parameter ${name} holds no public key`,
      "Store the key again as a SecureString, from /etc/kubernetes/pki/sa.pub on a control plane.",
    );
  }
}

export async function planIssuer(plan: AwsPlan, bootstrapped: boolean): Promise<IssuerPlan> {
  const { context, cluster } = plan;
  if (!hasIssuer(cluster)) return { changes: [], notes: [] };
  const bucket = context.services.issuerBucket(context.account);
  // A first `up` and a restore learn the key only once their control plane has booted.
  const desired = bootstrapped ? await desiredDocuments(context) : undefined;
  const cause = desired && { drift: true as const };
  const changes: Change[] = [];
  for (const key of Object.values(ISSUER_OBJECT)) {
    const stored = await bucket.read(key);
    if (stored === undefined) changes.push({ address: `issuer.${key}`, action: "create" });
    else if (stored !== desired?.get(key))
      changes.push({ address: `issuer.${key}`, action: "update", attributes: ["content"], ...cause });
  }
  const refusal = await blockedByAccount(plan);
  return { changes, refusal, notes: refusal ? [`\`up\` will refuse this plan. ${refusal.message}.`] : [] };
}

const makes = ({ infrastructure }: AwsPlan, wanted: string): boolean =>
  infrastructure.changes.some(({ address, action }) => address === wanted && action !== "adopt");

/** The preflight covers a first `up`. A look-up that fails leaves the verdict to S3. */
async function blockedByAccount(plan: AwsPlan): Promise<KeelsonError | undefined> {
  const { services, session, account } = plan.context;
  if (!session.record || !makes(plan, ISSUER_POLICY.source)) return undefined;
  const block = await orUnanswered(services.publicAccessBlock(account));
  const problem = block instanceof FailedLookup ? undefined : publicAccessProblem(account, block);
  return problem && failure("not-available", problem.message, problem.hint);
}

export function publishIssuer({ context, cluster }: AwsPlan, { changes }: IssuerPlan): Phase | undefined {
  if (changes.length === 0) return undefined;
  return {
    id: "issuer",
    title: "Publish the token issuer's key",
    needs: ["api"],
    changes,
    async run(step) {
      const bucket = context.services.issuerBucket(context.account);
      for (const [key, text] of await desiredDocuments(context))
        if (changes.some(({ address }) => address === `issuer.${key}`))
          await bucket.write(key, text, "application/json");
      step.detail = issuerUrl(cluster, context.account);
    },
  };
}
