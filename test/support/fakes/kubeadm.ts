/** A stand-in for kubeadm's control planes: what their boot script does, and the jobs that they run. */
import { generateKeyPairSync } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { parseAllDocuments } from "yaml";
import { BACKUP_OBJECT, Names, NOT_BOOTSTRAPPED } from "../../../src/cluster/names.js";
import { failure } from "../../../src/errors.js";
import { decrypt, seal, snapshotIn } from "../../../src/state/backup.js";
import { KUBEADM_ISSUER } from "../issuer.js";
import { KUBECONFIG, register } from "./kubernetes.js";

const names = new Names("spot-lab");

const PUBLIC_KEY = generateKeyPairSync("ec", { namedCurve: "P-256" }).publicKey.export({ type: "spki", format: "pem" });

/** The issuers that an API server accepts under this ClusterConfiguration. It signs with the first. */
export function issuersIn({ apiServer }) {
  const flags = apiServer.extraArgs.filter(({ name }) => /^service.account.issuer$/.test(name));
  const sorted = flags.map(({ name, value }) => `${name}=${value}`).sort();
  return flags.length > 0 ? sorted.map((flag) => flag.split("=")[1]) : [KUBEADM_ISSUER];
}

export class FakeKubeadm {
  constructor(aws) {
    this.aws = aws;
  }

  #members() {
    return this.aws.booted().filter(({ member, api }) => member && api);
  }

  isUp() {
    return this.#members().length * 2 > (this.aws.state.etcd?.size ?? 0);
  }

  isOlderThan(version) {
    return this.#members().some(({ api }) => api < version);
  }

  /** What etcd holds. A restored one is read from the backup that the control plane was told to fetch. */
  async data() {
    const { etcd, backupObjects } = this.aws.state;
    if (!etcd.request) return etcd.data;
    const { object, identity } = JSON.parse(etcd.request);
    const [key, id] = object.split("?versionId=");
    const { body } = backupObjects[key].find((one) => one.id === id);
    return String(await buffer(snapshotIn(decrypt(Readable.from([Buffer.from(body)]), { age: identity }, id))));
  }

  tick() {
    const { state } = this.aws;
    for (const machine of this.aws.booted().filter(({ member }) => member)) {
      if (!machine.api) this.#enter(machine);
      if (machine.job?.endsAt <= state.now && !machine.job.ended) this.#finish(machine);
      if (machine.api) register(state.kubernetes, machine.id, { ready: true, version: machine.version });
    }
  }

  #enter(machine) {
    const { state } = this.aws;
    const { parameters } = state;
    if (machine.member === 1 && parameters[names.bootstrapNodeParameter] === NOT_BOOTSTRAPPED) {
      this.aws.forbid(this.#members().length > 0, "A second etcd was bootstrapped");
      const request = parameters[names.restoreParameter];
      state.etcd = { size: 0, data: "empty", request: request === NOT_BOOTSTRAPPED ? undefined : request };
      const published = { [names.bootstrapNodeParameter]: machine.id, [names.restoreParameter]: NOT_BOOTSTRAPPED };
      for (const name of [...names.keyParameters, names.adminParameter]) published[name] = KUBECONFIG;
      Object.assign(parameters, published, { [`${names.keyFolder}/sa.pub`]: PUBLIC_KEY });
      Object.assign(state.etcd, { issuers: machine.issuers, signers: [] });
    } else if (!this.isUp() || !parameters[names.adminParameter]) return;
    machine.api = machine.version;
    state.etcd.size = state.instances.filter(({ api }) => api).length;
    this.#takeIssuers(machine);
  }

  /** A member's static Pod comes from kubeadm's ConfigMap. A token lasts longer than any run. */
  #takeIssuers(machine) {
    const { etcd } = this.aws.state;
    machine.issuers = etcd.issuers;
    etcd.signers = [...new Set([...etcd.signers, etcd.issuers[0]])];
    const refuses = ({ issuers }) => etcd.signers.some((signer) => !issuers.includes(signer));
    this.aws.forbid(this.#members().some(refuses), "An API server refused a token of its cluster");
  }

  #finish(machine) {
    const { stages, version } = machine.job;
    const { aws } = this;
    machine.job.ended = true;
    if (stages.includes("lead"))
      aws.forbid(!aws.state.backupObjects[BACKUP_OBJECT.snapshots], "An upgrade had no backup");
    if (stages.includes("follow"))
      aws.forbid(!this.#members().some(({ api }) => api === version), "A member followed no leader");
    if (stages.includes("lead") || stages.includes("follow")) {
      machine.api = version;
      this.#takeIssuers(machine);
    }
    if (!stages.includes("kubelet_too")) return;
    aws.forbid(this.isOlderThan(version), "A kubelet became newer than an API server");
    machine.version = version;
  }

  /** Answers as `job.sh` does. */
  async run(machine, [program, , , , verb, ...encoded]) {
    const { aws } = this;
    if (!aws.booted().includes(machine)) throw failure("command-failed", "The instance does not answer");
    const running = machine.job && !machine.job.ended;
    if (program === "systemctl" && !running) throw failure("command-failed", "inactive");
    if (running) return "running";
    if (verb === "look") return `succeeded\n${machine.job.output}`;
    const environment = encoded.includes("job.env") ? atob(encoded[encoded.indexOf("job.env") + 1]) : "";
    const other = encoded.includes("root/opt/keelson/boot.sh") ? "scripts" : "backup";
    const [, stages = other, version] = /STAGES='(.*)'\nKUBERNETES_VERSION='(.*)'/.exec(environment) ?? [];
    const backup = stages === "backup" && (await this.#backUp(machine));
    return aws.effect(`${stages} on ${machine.id}`, () => {
      aws.forbid(
        this.#members().some(({ job }) => job?.ended === false && job.stages.includes("lead")),
        "Two members changed at once",
      );
      const output = backup && aws.storeObject(BACKUP_OBJECT.snapshots, backup.body, backup.recipient);
      if (stages.includes("configure")) {
        const [, configuration] = parseAllDocuments(atob(encoded[encoded.indexOf("kubeadm-init.yaml") + 1]));
        aws.state.etcd.issuers = issuersIn(configuration.toJS());
      }
      machine.job = { stages: stages.split(" "), version, output, endsAt: aws.soon(), ended: false };
      return "started";
    });
  }

  /** Writes what `backup.sh` writes. */
  async #backUp({ version }) {
    const settings = JSON.parse(Buffer.from(this.aws.state.backupObjects[BACKUP_OBJECT.settings][0].body));
    const header = { ...settings.cluster, format: 1, kubernetes: version, takenAt: "2026-01-01T00:00:00Z", keys: {} };
    const { recipient } = settings;
    return { recipient, body: await seal(`${JSON.stringify(header)}\n${await this.data()}`, { age: recipient }) };
  }
}
