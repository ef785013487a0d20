import {
  CONTAINERS,
  identityOf,
  type Manifest,
  type ManifestObject,
  type ObjectName,
} from "../../cluster/addons/manifests.js";
import type { Cluster } from "../../cluster/model.js";
import type { Change } from "../../engine/events.js";
import type { Run } from "../../engine/run.js";
import { KeelsonError } from "../../errors.js";
import { sha256 } from "../../tools/digest.js";
import { KubernetesApi, type KubernetesObject } from "../../tools/kubernetes.js";
import { poll } from "../../tools/poll.js";
import { counted, listOf } from "../../words.js";
import { type Entry, readLedger, writeLedger } from "./inventory.js";
import { applyObject, describe, differingFields, findObject, inBatches, needsAPod, unready } from "./objects.js";

type Contents = Pick<Cluster, "releases" | "manifests">;

const LOSSES: Readonly<Record<string, string | undefined>> = {
  Namespace: "everything in that namespace",
  CustomResourceDefinition: "every object of that kind",
  PersistentVolumeClaim: "the data of that claim",
  PersistentVolume: "the data of that volume",
};

/** Seconds for a CRD or a webhook that was just installed to be served. */
const SETTLING = 60;

const addressOf = (manifest: string, object: ObjectName): string => `manifest.${manifest}/${describe(object)}`;
const digestOf = (object: ManifestObject): string => sha256(JSON.stringify(object)).slice(0, 16);
const isFor = (object: ObjectName) => (entry: Entry) => identityOf(entry) === identityOf(object);

/** Plans, applies and prunes the user's plain objects. It applies only what it has planned. */
export class Manifests {
  changes: Change[] = [];
  /** Objects that need a pod to run first, in a world where none does. */
  readonly leftOut: string[] = [];
  readonly #run: Run;
  readonly #contents: Contents;
  readonly #runsPods: boolean;
  #stale: Entry[] = [];

  constructor(run: Run, contents: Contents, runsPods: boolean) {
    this.#run = run;
    this.#contents = contents;
    this.#runsPods = runsPods;
  }

  /** `othersChange` says whether a release may bring what an object is waiting for. */
  async plan(api: KubernetesApi | undefined, othersChange: boolean): Promise<void> {
    const ledger = api ? await readLedger(api) : [];
    const wanted = this.#contents.manifests.flatMap(({ name, objects }) => objects.map((object) => ({ name, object })));
    const compared = await inBatches(wanted, ({ name, object }) =>
      this.#compare(api, name, object, ledger.find(isFor(object))),
    );
    const possible = othersChange || compared.some(({ change, stuck }) => change && !stuck);
    this.#stale = ledger.filter((entry) => !wanted.some(({ object }) => isFor(object)(entry)));
    const removals = await inBatches(this.#stale, async (entry): Promise<Change[]> => {
      const live = api && (await findObject(api, entry));
      // The same object can be written in two ways, such as with a namespace that it does not have.
      if (!live || compared.some(({ uid }) => uid === live.metadata.uid)) return [];
      const address = addressOf(entry.manifest, entry);
      if (entry.adopted) return [{ address, action: "update", attributes: ["stays, because Keelson did not make it"] }];
      if (isInUse(live, this.#contents))
        return [{ address, action: "update", attributes: ["stays, because the file still uses it"] }];
      return [{ address, action: "delete", ...(LOSSES[entry.kind] && { loses: LOSSES[entry.kind] }) }];
    });
    this.changes = [
      ...compared.flatMap(({ change, stuck }) => (change && (possible || !stuck) ? [change] : [])),
      ...removals.flat(),
    ];
    if (!possible) this.leftOut.push(...compared.flatMap(({ stuck }) => stuck ?? []));
  }

  async #compare(
    api: KubernetesApi | undefined,
    manifest: string,
    object: ManifestObject,
    entry: Entry | undefined,
  ): Promise<{ change?: Change; uid?: string; stuck?: string }> {
    const address = addressOf(manifest, object);
    const drift = entry?.digest === digestOf(object) ? { drift: true as const } : {};
    const live = api && (await findObject(api, object));
    // A Job that has run is not run again.
    if (!live && drift.drift && object.kind === "Job") return {};
    const trial = api && (live || !this.#runsPods) ? await applyObject(api, object, true) : undefined;
    const stuck =
      !this.#runsPods && typeof trial === "string" && needsAPod(trial) ? `${describe(object)}: ${trial}` : undefined;
    if (!live) return { change: { address, action: "create", ...drift }, stuck };
    const fields = typeof trial === "string" ? [`would be refused: ${trial}`] : differingFields(live, trial);
    const attributes = entry?.digest ? fields : [entry ? "its last apply was cut short" : "taken over", ...fields];
    // A field may be new to the file, and have that value already. Only an apply makes it Keelson's.
    if (attributes.length === 0 && !drift.drift) attributes.push("the fields that Keelson keeps");
    const change: Change | undefined =
      attributes.length > 0 ? { address, action: "update", attributes, ...drift } : undefined;
    return { change, uid: live.metadata.uid, stuck };
  }

  /** Whether there was anything to do. The ledger is written first, so that a kill leaves no object unknown to it. */
  async apply(api: KubernetesApi, { name, objects }: Manifest, seconds: number): Promise<boolean> {
    const due = objects.filter((object) => this.changes.some(({ address }) => address === addressOf(name, object)));
    if (due.length === 0) return false;
    const ledger = await readLedger(api);
    const others = ledger.filter((entry) => !due.some((object) => isFor(object)(entry)));
    const entries = await inBatches(due, async (object): Promise<Entry> => {
      const { apiVersion, kind, metadata } = object;
      const [known, live] = [ledger.find(isFor(object)), await findObject(api, object)];
      const adopted = live && (!known || known.adopted) ? true : undefined;
      return {
        manifest: name,
        apiVersion,
        kind,
        metadata: { name: metadata.name, namespace: metadata.namespace },
        adopted,
      };
    });
    await writeLedger(api, [...others, ...entries]);
    try {
      for (const [index, object] of due.entries()) {
        this.#run.emit({ type: "waiting", message: `Applying ${describe(object)}` });
        const done = await this.#applyOne(api, name, object, seconds);
        if (done) entries[index] = { ...(entries[index] as Entry), digest: digestOf(object) };
      }
    } finally {
      await writeLedger(api, [...others, ...entries]);
    }
    this.#run.emit({ type: "progress", message: `Applied ${counted(due.length, "object")} of ${name}` });
    return true;
  }

  async #applyOne(api: KubernetesApi, manifest: string, object: ManifestObject, seconds: number): Promise<boolean> {
    let answer = await applyObject(api, object);
    const waits = (): boolean => typeof answer === "string" && needsAPod(answer);
    const again = async (): Promise<true | undefined> => {
      // A new client has yet to learn which kinds there are.
      answer = await applyObject(new KubernetesApi(api.access), object);
      return !waits() || undefined;
    };
    const milliseconds = Math.min(seconds, this.#runsPods ? SETTLING : 3) * 1000;
    if (waits()) await poll(again, { milliseconds, interval: 500, signal: this.#run.signal });
    if (typeof answer !== "string") return true;
    if (this.#runsPods || !waits()) {
      const hint = waits() ? "Add `after` with the chart that serves it." : "Correct it, and run `keelson up` again.";
      throw new KeelsonError(`${describe(object)} of the manifest ${manifest} was refused: ${answer}`, hint);
    }
    this.leftOut.push(`${describe(object)}: ${answer}`);
    return false;
  }

  async await(api: KubernetesApi, manifest: Manifest, seconds: number): Promise<void> {
    let late: string[] = [];
    const look = async (): Promise<true | undefined> => {
      late = await unready(api, manifest, this.#runsPods);
      if (late[0]) this.#run.emit({ type: "waiting", message: late[0] });
      return late.length === 0 || undefined;
    };
    if (await poll(look, { milliseconds: seconds * 1000, interval: 1000, signal: this.#run.signal })) return;
    const message = `The manifest ${manifest.name} did not become ready within ${seconds} s: ${listOf(late)}`;
    throw new KeelsonError(message, "Remove the cause, and run `keelson up` again.");
  }

  /** Namespaces and CRDs go `last`, when the releases that may be in them are gone. */
  async prune(api: KubernetesApi, last: boolean): Promise<void> {
    const due = this.#stale.filter(({ kind }) => CONTAINERS.includes(kind) === last);
    if (due.length === 0) return;
    for (const entry of due.toReversed()) {
      const address = addressOf(entry.manifest, entry);
      const path = await api.pathOf(entry, "default");
      if (!path || !this.changes.some((change) => change.address === address && change.action === "delete")) continue;
      await api.remove(path);
      this.#run.emit({ type: "progress", message: `Deleted ${describe(entry)}` });
    }
    await writeLedger(
      api,
      (await readLedger(api)).filter((entry) => !due.some(isFor(entry))),
    );
  }
}

/** Whether it is a Namespace or a CRD that would take along something that the file has. */
function isInUse(live: KubernetesObject, { releases, manifests }: Contents): boolean {
  const objects = manifests.flatMap((manifest) => manifest.objects);
  if (live.kind === "Namespace") {
    const meshed = releases.flatMap(({ namespaces = [] }) => namespaces.map(({ name }) => name));
    return [
      ...meshed,
      ...[...releases, ...objects.map(({ metadata }) => metadata)].map(({ namespace }) => namespace),
    ].includes(live.metadata.name);
  }
  const { group, names } = (live as { spec?: { group?: string; names?: { kind?: string } } }).spec ?? {};
  return (
    live.kind === "CustomResourceDefinition" &&
    objects.some(({ apiVersion, kind }) => kind === names?.kind && apiVersion.startsWith(`${group}/`))
  );
}
