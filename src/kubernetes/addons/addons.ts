import { inOrder } from "../../cluster/addons/order.js";
import { API_HOST, isOwn, RELEASE, type Release } from "../../cluster/addons/release.js";
import type { Cluster } from "../../cluster/model.js";
import type { Change } from "../../engine/events.js";
import type { Session } from "../../engine/session.js";
import { KeelsonError } from "../../errors.js";
import { AwsSession } from "../../targets/aws/context.js";
import { EksAddons } from "../../targets/aws/eks/addons.js";
import { giveOperatorItsRole } from "../../targets/aws/eks/pod-identity.js";
import { renderRelease } from "../../tools/helm.js";
import type { Installed } from "../../tools/helm-releases.js";
import { KubernetesApi } from "../../tools/kubernetes.js";
import { listOf } from "../../words.js";
import { Manifests } from "../manifests/manifests.js";
import { giveDriverItsRole, keepDnsInTheRegion } from "./adjustments.js";
import { awaitReleases } from "./await.js";
import { type Certificates, describeRenewals, ensureCertificates } from "./certificates.js";
import { addressOf, compareRelease, creation, removal, unwanted, type Wanted } from "./compare.js";
import { Installer, runsPods } from "./installer.js";
import { namespaceTasks } from "./namespaces.js";
import { describeMissing, type ObtainedCharts } from "./obtain.js";
import { missingSecrets, redact, withSecrets } from "./secrets.js";
import { finalValues } from "./values.js";

/** A chart or a manifest of the user's. */
interface Workload {
  readonly name: string;
  readonly after?: readonly string[];
  /** Whether there was anything to do. */
  apply(): Promise<boolean>;
  await(seconds: number): Promise<void>;
}

/** How long a user's release may hold up the next, which it may itself be waiting for. */
const HEAD_START = 60;

/** Plans and applies a cluster's releases, their namespaces and its manifests. It applies only what it has planned. */
export class Addons {
  #changes: readonly Change[] = [];
  readonly #eks: EksAddons | undefined;
  readonly #manifests: Manifests;
  readonly notes: string[] = [];
  /** To be stored before anything is installed. */
  certificates: Certificates;
  readonly #session: Session;
  readonly #cluster: Cluster;
  readonly #charts: ObtainedCharts;
  readonly #seconds: number;
  /** The API did not answer, so there is no plan. */
  #blind = false;

  constructor(session: Session, cluster: Cluster, charts: ObtainedCharts, timeoutSeconds: number) {
    this.#session = session;
    this.#cluster = cluster;
    this.#charts = charts;
    this.#seconds = timeoutSeconds;
    this.#eks =
      cluster.eks && session instanceof AwsSession ? new EksAddons(session, cluster, timeoutSeconds) : undefined;
    this.#manifests = new Manifests(session.run, cluster, runsPods(session));
    this.certificates = { mesh: session.record?.mesh, hubbleCa: session.record?.hubbleCa };
  }

  get changes(): Change[] {
    return [...(this.#eks?.changes ?? []), ...this.#changes, ...this.#manifests.changes];
  }

  /** Why some releases or objects are left out, if any are. */
  missing(stage?: Release["stage"]): string | undefined {
    const names = this.#cluster.releases.filter((release) => !stage || release.stage === stage).map(({ name }) => name);
    const charts = describeMissing(new Map([...this.#charts.missing].filter(([name]) => names.includes(name))));
    const objects = stage === "workloads" ? this.#manifests.leftOut : [];
    return [charts ?? [], objects.map((one) => `No pod runs that could serve ${one}`)].flat().join("\n") || undefined;
  }

  async plan(founded: boolean): Promise<void> {
    const { world } = this.#session;
    this.notes.push(...(this.missing()?.split("\n", 1) ?? []));
    for (const secret of missingSecrets(world, this.#cluster.releases))
      this.notes.push(`\`up\` needs the variable ${secret}. This plan takes that value to be unchanged.`);
    if (world.machines.lacking.api) return;
    await this.#eks?.plan();
    let live: Installer | undefined;
    try {
      live = founded ? await this.#connect() : undefined;
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      // The apply may be what mends that, such as with a new `api.allowCidrs`.
      this.notes.push(`The releases could not be compared, so this plan leaves them alone. ${error.message}`);
      this.#blind = true;
      return;
    }
    await this.#compare(live);
    if (!live) await this.#tryOverrides();
  }

  async #compare(live: Installer | undefined): Promise<void> {
    const held = this.certificates;
    this.certificates = await ensureCertificates(held, this.#cluster, live?.installed ?? []);
    const upgrades = this.#wanted(live?.apiHost ?? API_HOST).map((wanted) =>
      live ? compareRelease(live, wanted, live.find(wanted.release)) : creation(wanted.release),
    );
    const removals = unwanted(live?.installed ?? [], this.#cluster.releases);
    this.#changes = [
      ...(await this.#namespaceTasks(live?.api)).map(({ change }) => change),
      ...(await Promise.all(upgrades)).filter((change) => change !== undefined),
      ...(live ? await Promise.all(removals.map((one) => removal(live.api, one))) : []),
    ];
    await this.#manifests.plan(live?.api, this.#changes.length > 0);
    this.notes.push(...describeRenewals(held, this.certificates));
    const names = listOf(removals.flatMap((one) => (isOwn(one) ? [] : one.name)));
    if (names) this.notes.push(`Uninstalling ${names} deletes all that the charts made, with any data in it.`);
  }

  /** Cilium's and Linkerd's charts refuse some values. That should show before the machines are paid for. */
  async #tryOverrides(): Promise<void> {
    await this.manifests(this.#cluster.releases.flatMap(({ name, overridden }) => (overridden ? [name] : [])));
  }

  /** Some of the releases as plain YAML. Only after `plan`, which makes their certificates. */
  async manifests(names: readonly string[]): Promise<{ name: string; contents: string }[]> {
    const { world, run } = this.#session;
    const wanted = this.#wanted(API_HOST).filter(({ release }) => names.includes(release.name));
    const rendered = wanted.map(async ({ release, chart, values }) => ({
      name: release.name,
      contents: await renderRelease(
        await world.toolchain.find("helm"),
        { ...release, chart, values },
        String(this.#cluster.version),
        run.signal,
      ),
    }));
    return Promise.all(rendered);
  }

  /** Installs what nodes need to become Ready. It cannot wait for pods yet. */
  async applyNetwork(): Promise<void> {
    const live = await this.#connect();
    if (this.#blind) await this.#compare(live);
    if (this.#blind && this.#changes.length + this.#manifests.changes.length > 0) {
      throw new KeelsonError(
        "The API answers again, and the releases need changes that were not shown",
        "Run `keelson up` again.",
      );
    }
    await this.#eks?.apply("network");
    await keepDnsInTheRegion(live.api, this.#cluster);
    for (const wanted of this.#wanted(live.apiHost, "network")) await this.#install(live, wanted);
    const { world, run } = this.#session;
    if (this.#cluster.eks && !world.machines.lacking.nodes)
      await giveOperatorItsRole(live.api, this.#seconds, run.signal);
  }

  /** Waits for the network, and brings the other releases and the manifests in line one by one. */
  async applyWorkloads(): Promise<void> {
    const live = await this.#connect();
    await this.#await(live, this.#wanted(live.apiHost, "network"), this.#seconds);
    await this.#eks?.apply("workloads");
    await this.#eks?.awaitActive();
    // What is the user's goes first, in case it was renamed. Keelson's go last: others may still hold objects of their CRDs.
    const removals = unwanted(live.installed, this.#cluster.releases);
    await this.#manifests.prune(live.api, false);
    await this.#uninstall(
      live,
      removals.filter((one) => !isOwn(one)),
    );
    await this.#manifests.prune(live.api, true);
    for (const { change, manifest } of await this.#namespaceTasks(live.api)) {
      if (this.#wasShown(change.address))
        await live.api.apply(`/api/v1/namespaces/${manifest.metadata.name}`, manifest);
    }
    for (const wanted of this.#wanted(live.apiHost, "workloads").filter(({ release }) => isOwn(release))) {
      await this.#install(live, wanted);
      if (wanted.release.name === RELEASE.ebsDriver) await giveDriverItsRole(live.api);
      // The next may need this one's webhooks or CRDs, and without Linkerd's injector it would start unmeshed.
      await this.#await(live, [wanted], this.#seconds);
    }
    await this.#applyUsers(live).catch((error: unknown) => {
      throw redact(error, this.#session.world, this.#cluster.releases);
    });
    await this.#uninstall(live, removals.filter(isOwn));
  }

  async #applyUsers(live: Installer): Promise<void> {
    // A chart or a manifest before may have brought new kinds.
    const api = (): KubernetesApi => new KubernetesApi(live.api.access);
    const charts = this.#wanted(live.apiHost, "workloads").filter(({ release }) => !isOwn(release));
    const { order } = inOrder<Workload>([
      ...charts.map((wanted) => ({
        ...wanted.release,
        apply: () => this.#install(live, wanted),
        await: (seconds: number) => this.#await(live, [wanted], seconds),
      })),
      ...this.#cluster.manifests.map((manifest) => ({
        ...manifest,
        apply: () => this.#manifests.apply(api(), manifest, this.#seconds),
        await: (seconds: number) => this.#manifests.await(api(), manifest, seconds),
      })),
    ]);
    for (const one of order) {
      for (const earlier of order.filter(({ name }) => one.after?.includes(name))) await earlier.await(this.#seconds);
      if (await one.apply()) await one.await(Math.min(HEAD_START, this.#seconds)).catch(() => undefined);
    }
    for (const one of order) await one.await(this.#seconds);
  }

  async #uninstall(live: Installer, releases: readonly Installed[]): Promise<void> {
    for (const installed of releases) if (this.#wasShown(addressOf(installed))) await live.uninstall(installed);
  }

  /** Whether there was anything to do. */
  async #install(live: Installer, wanted: Wanted): Promise<boolean> {
    if (!this.#wasShown(addressOf(wanted.release))) return false;
    await live.install(wanted);
    return true;
  }

  async #await({ api }: Installer, wanted: readonly Wanted[], seconds: number): Promise<void> {
    const releases = wanted.map(({ release }) => release);
    if (runsPods(this.#session)) await awaitReleases(this.#session.run, api, releases, seconds);
  }

  #connect(): Promise<Installer> {
    return Installer.connect(this.#session, this.#seconds);
  }

  #wanted(apiHost: string, stage?: Release["stage"]): Wanted[] {
    const { world } = this.#session;
    return this.#cluster.releases.flatMap((release) => {
      const chart = this.#charts.found.get(release.name);
      if (!chart || (stage && release.stage !== stage)) return [];
      const open = finalValues(release, apiHost, this.certificates);
      return [
        { release, chart, values: withSecrets(open, release, ({ variable }) => world.variable(variable) || null) },
      ];
    });
  }

  #namespaceTasks(api: KubernetesApi | undefined): ReturnType<typeof namespaceTasks> {
    return namespaceTasks(
      api,
      this.#cluster.releases.flatMap(({ namespaces = [] }) => namespaces),
    );
  }

  #wasShown(address: string): boolean {
    return this.changes.some((change) => change.address === address);
  }
}
