/** Follows each role on kubeadm from a new pod to its credentials. */
import { IAMClient, paginateListRoles } from "@aws-sdk/client-iam";
import pMap from "p-map";
import { isOwn, named, OPTIONAL_RELEASE } from "../../../cluster/addons/release.js";
import { type PodIdentity, podIdentities } from "../../../cluster/pod-roles.js";
import type { StepOutput } from "../../../engine/phase.js";
import { ClusterWaiter } from "../../../targets/aws/cluster-waiter.js";
import { clientFor, collect } from "../../../tools/aws/client.js";
import { ApiError, type KubernetesApi } from "../../../tools/kubernetes.js";
import { counted, listOf } from "../../../words.js";
import type { ServiceAccount } from "../../aws/pod-identity.js";
import { BootedCluster } from "../booted.js";
import { type AwsFixture, type Drill, ensure, openContext, until } from "../drill.js";
import { type Answer, exchangeFromHere, exchangeInPod } from "./exchange.js";
import { exchangingPod, type Pod, podsIn, roleGivenTo, SESSION } from "./pod.js";

export const POD_ROLES: Drill = {
  id: "pod-roles",
  title: "Pods get their own roles, and no others",
  run: provePodRoles,
  skipReason: ({ sandbox }) => sandbox.world.withheld.api,
};

const describe = ({ namespace, serviceAccount }: ServiceAccount): string => `${namespace}/${serviceAccount}`;

async function provePodRoles(fixture: AwsFixture, step: StepOutput): Promise<void> {
  const { cluster, sandbox } = fixture;
  const booted = sandbox.lab && (await BootedCluster.of(fixture));
  const api = booted?.api ?? (await new ClusterWaiter(await openContext(fixture), cluster).api());
  const identities = podIdentities(cluster);
  const trial = new Trial(fixture, api, booted);
  await pMap(identities, (identity, index) => trial.run(identity, `${SESSION}-${index}`), { concurrency: 4 });

  const given = identities.filter(({ arn }) => arn).map(describe);
  const tokens = `${counted(identities.length, "ServiceAccount")} exchanged ${booted ? "a pod's" : "a"} token at STS`;
  step.figures = { serviceAccounts: identities.length, pods: trial.pods };
  step.detail = [
    given.length < identities.length ? `${tokens}, and another ServiceAccount's token was refused` : tokens,
    ...(given.length > 0 ? [`The trust policy of the existing role of ${listOf(given)} is unknown.`] : []),
    ...(trial.admitsPods
      ? []
      : ["Without --nodes nothing answers for the pod identity webhook, so no pod was changed."]),
    ...trial.refusedPods,
  ].join("\n");
  if (trial.refusedPods.length > 0) fixture.omit(step.detail);
}

class Trial {
  /** The namespaces whose own rules refuse the drill's pods, each with the reason. */
  readonly refusedPods: string[] = [];
  /** Whether whatever gives pods their tokens works in this sandbox. */
  readonly admitsPods: boolean;
  pods = 0;
  readonly #fixture: AwsFixture;
  readonly #api: KubernetesApi;
  readonly #booted: BootedCluster | undefined;

  constructor(fixture: AwsFixture, api: KubernetesApi, booted: BootedCluster | undefined) {
    this.#fixture = fixture;
    this.#api = api;
    this.#booted = booted;
    const webhook = named(fixture.cluster.releases.filter(isOwn), OPTIONAL_RELEASE.podIdentityWebhook);
    this.admitsPods = booted !== undefined || !webhook;
  }

  /** `name` is that of the pod, and of a ServiceAccount without a role in the same namespace. */
  async run(identity: PodIdentity, name: string): Promise<void> {
    const { cluster } = this.#fixture;
    const stranger = { namespace: identity.namespace, serviceAccount: name };
    const arn = identity.arn ?? (await this.#arnOf(identity));
    await this.#create(identity);
    await this.#create(stranger);
    const pod = exchangingPod(cluster, name, identity);
    const booted = (await this.#admit(pod, stranger, arn)) ? this.#booted : undefined;
    const exchange = (account: ServiceAccount, pod: Pod): Promise<Answer> => {
      if (!booted) return exchangeFromHere(this.#fixture, this.#api, account, arn);
      this.pods++;
      return exchangeInPod(booted, pod);
    };

    const { refusal } = await exchange(identity, pod);
    ensure(!refusal, `The pods of ${describe(identity)} would get no credentials for ${arn}: ${refusal}`);
    if (identity.arn) return;
    const other = await exchange(stranger, exchangingPod(cluster, `${name}-other`, stranger, arn));
    ensure(other.refusal, `The ServiceAccount ${describe(stranger)}, which has no role, got credentials for ${arn}`);
    ensure(other.refusal.startsWith("AccessDenied"), `The trust policy of ${arn} was not reached: ${other.refusal}`);
  }

  /** Asks the API server what it would make of the pods. Returns false if that cannot be learnt. */
  async #admit(pod: Pod, stranger: ServiceAccount, arn: string): Promise<boolean> {
    if (!this.admitsPods) return false;
    const { namespace } = stranger;
    const dryRun = (one: Pod): Promise<Pod> => this.#api.create<Pod>(`${podsIn(namespace)}?dryRun=All`, one);
    try {
      const role = roleGivenTo(await dryRun(exchangingPod(this.#fixture.cluster, pod.metadata.name, stranger)));
      ensure(!role, `A pod of ${describe(stranger)}, which has no role, was given ${role}`);
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "api-refused")) throw error;
      this.refusedPods.push(`No pod was tried in the namespace ${namespace}, which refuses it: ${error.reason}`);
      return false;
    }
    const role = await until(this.#fixture, `a new pod in ${namespace} to be given a role`, async () =>
      roleGivenTo(await dryRun(pod)),
    );
    ensure(role === arn, `A pod in ${namespace} was given ${role} instead of ${arn}`);
    return true;
  }

  /** A ServiceAccount may belong to a chart that was left out, or to an application that is deployed later. */
  async #create({ namespace, serviceAccount }: ServiceAccount): Promise<void> {
    const objects = {
      "/api/v1/namespaces": namespace,
      [`/api/v1/namespaces/${namespace}/serviceaccounts`]: serviceAccount,
    };
    for (const [collection, name] of Object.entries(objects)) {
      if (await this.#api.get(`${collection}/${name}`)) continue;
      await this.#api.create(collection, { metadata: { name } }).catch((error: unknown) => {
        if (!(error instanceof ApiError && error.status === 409)) throw error;
      });
    }
  }

  /** Asks IAM instead of OpenTofu's outputs, from which the pods' ARNs come. */
  async #arnOf({ role }: PodIdentity): Promise<string> {
    const { sandbox, cluster } = this.#fixture;
    const client = clientFor(IAMClient, { ...sandbox.cloud.administrator, region: cluster.aws.region });
    const roles = await collect(paginateListRoles({ client }, {}), ({ Roles }) => Roles);
    const found = roles.find(({ RoleName }) => RoleName?.startsWith(cluster.names.rolePrefix(role)));
    ensure(found?.Arn, `IAM has no role ${role} of this cluster`);
    return found.Arn;
  }
}
