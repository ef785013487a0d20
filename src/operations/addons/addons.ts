import { join } from "node:path";
import { API_HOST, RELEASE, type Release } from "../../cluster/addons/release.js";
import type { Cluster } from "../../cluster/model.js";
import { KeelsonError, messageOf } from "../../errors.js";
import { ensureMeshCertificates } from "../../state/mesh-certificates.js";
import type { MeshCertificates } from "../../state/record.js";
import { Helm, type Installed, installedReleases } from "../../tools/helm.js";
import type { KubernetesApi } from "../../tools/kubernetes.js";
import { explainTrouble } from "../../tools/workloads.js";
import { listOf } from "../../words.js";
import type { Change } from "../events.js";
import type { Session } from "../session.js";
import { connect, readHosts } from "../steps/connect.js";
import { awaitReleases } from "./await.js";
import { addressOf, compareRelease, creation, unwanted, type Wanted } from "./compare.js";
import { namespaceTasks } from "./namespaces.js";
import { describeMissing, type ObtainedCharts } from "./obtain.js";
import { finalValues } from "./values.js";

/** The cluster as Helm sees it. */
interface Live {
  readonly api: KubernetesApi;
  readonly helm: Helm;
  readonly installed: readonly Installed[];
  readonly apiHost: string;
}

/** Plans and applies a cluster's releases and their namespaces. It applies only what it has planned. */
export class Addons {
  changes: readonly Change[] = [];
  readonly notes: string[] = [];
  /** To be stored before anything is installed. */
  readonly mesh: MeshCertificates | undefined;
  readonly #session: Session;
  readonly #cluster: Cluster;
  readonly #charts: ObtainedCharts;
  readonly #seconds: number;

  private constructor(
    session: Session,
    cluster: Cluster,
    charts: ObtainedCharts,
    mesh: MeshCertificates | undefined,
    seconds: number,
  ) {
    this.#session = session;
    this.#cluster = cluster;
    this.#charts = charts;
    this.mesh = mesh;
    this.#seconds = seconds;
  }

  static async plan(
    session: Session,
    cluster: Cluster,
    charts: ObtainedCharts,
    founded: boolean,
    seconds: number,
  ): Promise<Addons> {
    const held = session.record?.mesh;
    const meshed = cluster.releases.some(({ name }) => name === RELEASE.linkerd);
    const addons = new Addons(
      session,
      cluster,
      charts,
      meshed ? await ensureMeshCertificates(held, new Date()) : held,
      seconds,
    );
    if (!session.world.machines.lacking.api) await addons.#plan(founded);
    return addons;
  }

  /** Why some releases are left out, if any are. */
  missing(stage?: Release["stage"]): string | undefined {
    const names = this.#cluster.releases.filter((release) => !stage || release.stage === stage).map(({ name }) => name);
    return describeMissing(new Map([...this.#charts.missing].filter(([name]) => names.includes(name))));
  }

  async #plan(founded: boolean): Promise<void> {
    const held = this.#session.record?.mesh;
    const live = founded ? await this.#connect().catch((error: unknown) => this.#noteUnreachable(error)) : undefined;
    if (this.mesh && !held && live?.installed.some(({ name }) => name === RELEASE.linkerd)) {
      throw new KeelsonError(
        "Linkerd is installed, and the state does not have its trust anchor",
        "Restore the state's record.age. A new anchor would cut every meshed pod off, so Keelson makes none until Linkerd is uninstalled.",
      );
    }
    const wanted = this.#wanted(live?.apiHost ?? API_HOST);
    const upgrades = wanted.map((one): Change | Promise<Change | undefined> => {
      if (live) return compareRelease(live.helm, one, this.#installed(live, one.release));
      return founded
        ? { address: addressOf(one.release), action: "update", attributes: ["if it differs"] }
        : creation(one.release);
    });
    const removals = unwanted(live?.installed ?? [], this.#cluster.releases);
    this.changes = [
      ...(await this.#namespaceTasks(live?.api)).map(({ change }) => change),
      ...(await Promise.all(upgrades)).filter((change) => change !== undefined),
      ...removals.map((one): Change => ({ address: addressOf(one), action: "delete" })),
    ];

    const renewed = Object.entries(held ?? {}).filter(
      ([name, pair]) => this.mesh?.[name as keyof MeshCertificates] !== pair,
    );
    if (renewed.length > 0)
      this.notes.push(`Linkerd's certificates are renewed: ${listOf(renewed.map(([name]) => name))}.`);
    if (removals.length > 0) {
      this.notes.push(
        `Uninstalling ${listOf(removals.map(({ name }) => name))} deletes all that the charts made, with any data in it.`,
      );
    }
    this.notes.push(...(this.missing()?.split("\n", 1) ?? []));
  }

  /** The apply may be what mends that, such as a new `api.allowCidrs`. */
  #noteUnreachable(error: unknown): undefined {
    if (!(error instanceof KeelsonError)) throw error;
    this.notes.push(`The releases could not be compared, so none is uninstalled this time. ${messageOf(error)}`);
    return undefined;
  }

  /** Installs what nodes need to become Ready. It cannot wait for pods yet. */
  async applyNetwork(): Promise<void> {
    const live = await this.#connect();
    for (const wanted of this.#wanted(live.apiHost, "network")) await this.#install(live, wanted);
  }

  /** Waits for the network, removes what is no longer wanted, and installs the rest one by one. */
  async applyWorkloads(): Promise<void> {
    const live = await this.#connect();
    await this.#await(live, this.#wanted(live.apiHost, "network"));
    for (const installed of unwanted(live.installed, this.#cluster.releases)) {
      if (!this.#wasShown(addressOf(installed))) continue;
      await live.helm.uninstall(installed, this.#hasNodes);
      this.#report(`Uninstalled ${installed.name}`);
    }
    for (const { change, manifest } of await this.#namespaceTasks(live.api)) {
      if (this.#wasShown(change.address))
        await live.api.apply(`/api/v1/namespaces/${manifest.metadata.name}`, manifest);
    }
    for (const wanted of this.#wanted(live.apiHost, "workloads")) {
      await this.#install(live, wanted);
      // The next may need this one's webhooks or CRDs.
      await this.#await(live, [wanted]);
    }
  }

  async #install(live: Live, wanted: Wanted): Promise<void> {
    const { release, chart, values } = wanted;
    const { api, helm } = live;
    const installed = this.#installed(live, release);
    if (!this.#wasShown(addressOf(release)) || !(await compareRelease(helm, wanted, installed))) return;
    this.#session.run.emit({ type: "waiting", message: `Installing ${release.name}` });
    if (installed?.status.startsWith("pending")) await helm.forgetRevision(installed);
    if (installed?.status === "uninstalling") await helm.uninstall(installed, this.#hasNodes);
    try {
      await helm.install({ ...release, chart, values, runHooks: this.#hasNodes && !release.detachHooks });
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      const trouble = await explainTrouble(api, release.namespace).catch(() => []);
      throw new KeelsonError([error.message, ...trouble].join("\n  "), error.hint);
    }
    for (const hook of release.detachHooks ? await helm.hooks(release) : []) {
      if (hook.kind !== "Job") continue;
      const jobs = `/apis/batch/v1/namespaces/${release.namespace}/jobs`;
      await api.remove(`${jobs}/${hook.metadata.name}`);
      await api.create(jobs, hook);
    }
    this.#report(`${installed ? "Upgraded" : "Installed"} ${release.name}`);
  }

  async #await({ api }: Live, wanted: readonly Wanted[]): Promise<void> {
    if (this.#hasNodes)
      await awaitReleases(
        this.#session.run,
        api,
        wanted.map(({ release }) => release),
        this.#seconds,
      );
  }

  /** Without nodes no pod starts, so no hook would end and no workload become ready. */
  get #hasNodes(): boolean {
    return this.#session.world.machines.lacking.nodes === undefined;
  }

  async #connect(): Promise<Live> {
    const { world, workFolder, run } = this.#session;
    const [api, hosts] = await Promise.all([
      connect(this.#session, this.#cluster),
      readHosts(this.#session, this.#cluster),
    ]);
    if (!api || !hosts) throw new KeelsonError("The control plane has published no credentials");
    const installed = await installedReleases(api);
    const program = await world.toolchain.find("helm");
    const helm = new Helm({
      program,
      api,
      folder: join(workFolder, ".helm"),
      timeoutSeconds: this.#seconds,
      signal: run.signal,
    });
    return { api, helm, installed, apiHost: hosts.internal };
  }

  #wanted(apiHost: string, stage?: Release["stage"]): Wanted[] {
    return this.#cluster.releases.flatMap((release) => {
      const chart = this.#charts.found.get(release.name);
      if (!chart || (stage && release.stage !== stage)) return [];
      return [{ release, chart, values: finalValues(release, apiHost, this.mesh) }];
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
