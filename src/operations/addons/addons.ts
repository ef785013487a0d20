import { join } from "node:path";
import { API_HOST, isOwn, RELEASE, type Release } from "../../cluster/addons/release.js";
import type { Cluster } from "../../cluster/model.js";
import { KeelsonError } from "../../errors.js";
import { Helm, type Installed, installedReleases, renderRelease } from "../../tools/helm.js";
import type { KubernetesApi } from "../../tools/kubernetes.js";
import { explainTrouble } from "../../tools/workloads.js";
import { listOf } from "../../words.js";
import { AwsSession } from "../aws-session.js";
import type { Change } from "../events.js";
import type { Session } from "../session.js";
import { disownTalos, keepDnsInTheRegion, makeWayFor } from "./adjustments.js";
import { awaitReleases } from "./await.js";
import { type Certificates, describeRenewals, ensureCertificates } from "./certificates.js";
import { addressOf, compareRelease, creation, unwanted, type Wanted } from "./compare.js";
import { EksAddons } from "./eks-addons.js";
import { namespaceTasks } from "./namespaces.js";
import { describeMissing, type ObtainedCharts } from "./obtain.js";
import { giveOperatorItsRole } from "./pod-identity.js";
import { finalValues } from "./values.js";

/** The cluster as Helm sees it. */
interface Live {
  readonly api: KubernetesApi;
  readonly helm: Helm;
  readonly installed: readonly Installed[];
  readonly apiHost: string;
}

/** How long a user's release may hold up the next, which it may itself be waiting for. */
const HEAD_START = 60;

/** Plans and applies a cluster's releases and their namespaces. It applies only what it has planned. */
export class Addons {
  #changes: readonly Change[] = [];
  readonly #eks: EksAddons | undefined;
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
    this.certificates = { mesh: session.record?.mesh, hubbleCa: session.record?.hubbleCa };
  }

  get changes(): Change[] {
    return [...(this.#eks?.changes ?? []), ...this.#changes];
  }

  /** Why some releases are left out, if any are. */
  missing(stage?: Release["stage"]): string | undefined {
    const names = this.#cluster.releases.filter((release) => !stage || release.stage === stage).map(({ name }) => name);
    return describeMissing(new Map([...this.#charts.missing].filter(([name]) => names.includes(name))));
  }

  async plan(founded: boolean): Promise<void> {
    this.notes.push(...(this.missing()?.split("\n", 1) ?? []));
    if (this.#session.world.machines.lacking.api) return;
    await this.#eks?.plan();
    let live: Live | undefined;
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

  async #compare(live: Live | undefined): Promise<void> {
    const held = this.certificates;
    this.certificates = await ensureCertificates(held, this.#cluster, live?.installed ?? []);
    const upgrades = this.#wanted(live?.apiHost ?? API_HOST).map((wanted) =>
      live ? compareRelease(live, wanted, this.#installed(live, wanted.release)) : creation(wanted.release),
    );
    const removals = unwanted(live?.installed ?? [], this.#cluster.releases);
    this.#changes = [
      ...(await this.#namespaceTasks(live?.api)).map(({ change }) => change),
      ...(await Promise.all(upgrades)).filter((change) => change !== undefined),
      ...removals.map((one): Change => ({ address: addressOf(one), action: "delete" })),
    ];
    this.notes.push(...describeRenewals(held, this.certificates));
    const names = listOf(removals.map(({ name }) => name));
    if (names) this.notes.push(`Uninstalling ${names} deletes all that the charts made, with any data in it.`);
  }

  /** Cilium's and Linkerd's charts refuse some values. That should show before the machines are paid for. */
  async #tryOverrides(): Promise<void> {
    await this.manifests(this.#cluster.releases.flatMap(({ name, overridden }) => (overridden ? [name] : [])));
  }

  /** Some of the releases as plain YAML. Only after `plan`, which makes their certificates. */
  async manifests(names: readonly string[]): Promise<{ name: string; contents: string }[]> {
    const { world, run } = this.#session;
    const program = await world.toolchain.find("helm");
    const wanted = this.#wanted(API_HOST).filter(({ release }) => names.includes(release.name));
    const rendered = wanted.map(async ({ release, chart, values }) => ({
      name: release.name,
      contents: await renderRelease(program, { ...release, chart, values }, String(this.#cluster.version), run.signal),
    }));
    return Promise.all(rendered);
  }

  /** Installs what nodes need to become Ready. It cannot wait for pods yet. */
  async applyNetwork(): Promise<void> {
    const live = await this.#connect();
    if (this.#blind) await this.#compare(live);
    if (this.#blind && this.#changes.length > 0) {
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

  /** Waits for the network, and brings the other releases in line one by one. */
  async applyWorkloads(): Promise<void> {
    const live = await this.#connect();
    await this.#await(live, this.#wanted(live.apiHost, "network"), this.#seconds);
    await this.#eks?.apply("workloads");
    await this.#eks?.awaitActive();
    // A user's release goes first, in case it was renamed. Keelson's go last: others may still hold objects of their CRDs.
    const removals = unwanted(live.installed, this.#cluster.releases);
    await this.#uninstall(
      live,
      removals.filter((one) => !isOwn(one)),
    );
    for (const { change, manifest } of await this.#namespaceTasks(live.api)) {
      if (this.#wasShown(change.address))
        await live.api.apply(`/api/v1/namespaces/${manifest.metadata.name}`, manifest);
    }
    const all = this.#wanted(live.apiHost, "workloads");
    for (const wanted of all) {
      const changed = await this.#install(live, wanted);
      // The next may need this one's webhooks or CRDs, and without Linkerd's injector it would start unmeshed.
      if (isOwn(wanted.release)) await this.#await(live, [wanted], this.#seconds);
      else if (changed) await this.#await(live, [wanted], Math.min(HEAD_START, this.#seconds)).catch(() => undefined);
    }
    await this.#uninstall(live, removals.filter(isOwn));
    await this.#await(live, all, this.#seconds);
  }

  async #uninstall({ helm }: Live, releases: readonly Installed[]): Promise<void> {
    for (const installed of releases.filter((one) => this.#wasShown(addressOf(one)))) {
      await helm.uninstall(installed, this.#runsPods);
      this.#report(`Uninstalled ${installed.name}`);
    }
  }

  /** Whether there was anything to do. */
  async #install(live: Live, { release, chart, values }: Wanted): Promise<boolean> {
    const { api, helm } = live;
    const installed = this.#installed(live, release);
    if (!this.#wasShown(addressOf(release))) return false;
    this.#session.run.signal?.throwIfAborted();
    this.#session.run.emit({ type: "waiting", message: `Installing ${release.name}` });
    if (installed?.status.startsWith("pending")) await helm.forgetRevision(installed);
    if (installed?.status === "uninstalling") await helm.uninstall(installed, this.#runsPods);
    await makeWayFor(api, release);
    // Also without `install: inline`, which the file may have had before.
    const takesOver =
      this.#cluster.distribution === "talos" &&
      [RELEASE.cilium, RELEASE.addresses].some((name) => name === release.name);
    if (takesOver && installed?.status === "deployed")
      await disownTalos(api, await helm.objects(release, "manifest"), release.namespace);
    try {
      await helm.install({ ...release, chart, values, takesOver }, this.#runsPods && !release.detachHooks);
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      const trouble = await explainTrouble(api, release.namespace).catch(() => []);
      throw new KeelsonError([error.message, ...trouble].join("\n  "), error.hint);
    }
    for (const hook of release.detachHooks ? await helm.objects(release, "hooks") : []) {
      const path = await api.pathOf(hook, release.namespace);
      if (path === undefined) continue;
      await api.remove(path);
      await api.apply(path, hook);
    }
    this.#report(`${installed ? "Upgraded" : "Installed"} ${release.name}`);
    return true;
  }

  async #await({ api }: Live, wanted: readonly Wanted[], seconds: number): Promise<void> {
    const releases = wanted.map(({ release }) => release);
    if (this.#runsPods) await awaitReleases(this.#session.run, api, releases, seconds);
  }

  /** Where no chart's pod can start, no hook would end and no workload become ready. */
  get #runsPods(): boolean {
    return this.#session.world.machines.lacking.images === undefined;
  }

  async #connect(): Promise<Live> {
    const { world, workFolder, run } = this.#session;
    const { api, internal } = (await this.#session.connection()) ?? {};
    if (!api || !internal) throw new KeelsonError("The control plane has published no credentials");
    const installed = await installedReleases(api);
    const program = await world.toolchain.find("helm");
    const helm = new Helm({
      program,
      api,
      folder: join(workFolder, ".helm"),
      timeoutSeconds: this.#seconds,
      signal: run.signal,
    });
    return { api, helm, installed, apiHost: internal.host };
  }

  #wanted(apiHost: string, stage?: Release["stage"]): Wanted[] {
    return this.#cluster.releases.flatMap((release) => {
      const chart = this.#charts.found.get(release.name);
      if (!chart || (stage && release.stage !== stage)) return [];
      return [{ release, chart, values: finalValues(release, apiHost, this.certificates) }];
    });
  }

  #namespaceTasks(api: KubernetesApi | undefined): ReturnType<typeof namespaceTasks> {
    return namespaceTasks(
      api,
      this.#cluster.releases.flatMap(({ namespaces = [] }) => namespaces),
    );
  }

  #installed({ installed }: Live, release: Release): Installed | undefined {
    return installed.find((one) => addressOf(one) === addressOf(release));
  }

  #wasShown(address: string): boolean {
    return this.changes.some((change) => change.address === address);
  }

  #report(message: string): void {
    this.#session.run.emit({ type: "progress", message });
  }
}
