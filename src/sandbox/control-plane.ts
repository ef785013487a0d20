import { randomBytes } from "node:crypto";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import type { Cluster } from "../cluster/model.js";
import { SHARED_KEYS } from "../cluster/names.js";
import { KeelsonError } from "../errors.js";
import { AT_BOOT, ENCRYPTION_CONFIGURATION, initConfiguration } from "../render/boot/kubeadm.js";
import { printYaml } from "../render/yaml.js";
import type { Parameters } from "../tools/aws/parameters.js";
import { readIfPresent } from "../tools/files.js";
import { type Address, credentialsOf, KubernetesApi } from "../tools/kubernetes.js";
import type { Services } from "./services.js";

export type ApiPrograms = Readonly<Record<"etcd" | "kube-apiserver" | "kubeadm", string>>;

/** etcd takes the name of a socket in this form, and makes it in its working folder. */
const ETCD_CLIENTS = "unix://etcd:2379";
const ETCD_PEERS = "unix://etcd:2380";

/**
 * Stands in for the first control-plane machine. kubeadm makes the certificates from the rendered configuration, a
 * real etcd and API server run with them, and the keys go to the emulator's SSM as the boot script would put them.
 */
export class StandInControlPlane {
  readonly #services: Services;
  readonly #folder: string;
  readonly #pki: string;
  readonly #podSecurity: string;
  #port = 0;

  constructor(services: Services, folder: string, podSecurity = "privileged") {
    this.#podSecurity = podSecurity;
    this.#services = services;
    this.#folder = folder;
    this.#pki = join(folder, "pki");
  }

  get address(): Address {
    return { host: "127.0.0.1", port: this.#port };
  }

  /** Finds the one that an earlier command started. */
  async resume(): Promise<boolean> {
    this.#port = Number((await readIfPresent(join(this.#folder, "port"))) ?? 0);
    return this.#port > 0 && (await this.#services.isRunning("kube-apiserver")) && this.#services.isRunning("etcd");
  }

  async start(cluster: Cluster, parameters: Parameters, programs: ApiPrograms, signal?: AbortSignal): Promise<void> {
    if (await this.resume()) return;
    await Promise.all(["kube-apiserver", "etcd"].map((name) => this.#services.stop(name)));
    await rm(this.#folder, { recursive: true, force: true });
    await mkdir(this.#pki, { recursive: true });

    const { names } = cluster;
    const hosts = JSON.parse((await parameters.get(names.endpointParameter)) ?? "") as Record<string, string>;
    await this.#startEtcd(programs.etcd, signal);
    await this.#makeKeys(cluster, hosts, programs.kubeadm, signal);
    const api = await this.#startApiServer(cluster, programs["kube-apiserver"], signal);
    // What `kubeadm init` does to give admin.conf its rights.
    await api.create("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", {
      metadata: { name: "kubeadm:cluster-admins" },
      roleRef: { kind: "ClusterRole", name: "cluster-admin" },
      subjects: [{ kind: "Group", name: "kubeadm:cluster-admins" }],
    });

    for (const file of SHARED_KEYS) {
      await parameters.put(`${names.keyFolder}/${file}`, await readFile(join(this.#pki, file), "utf8"), "SecureString");
    }
    await parameters.put(names.founderParameter, "the sandbox's stand-in", "String");
    await parameters.put(
      names.adminParameter,
      await readFile(join(this.#folder, "admin.conf"), "utf8"),
      "SecureString",
    );
    await writeFile(join(this.#folder, "port"), String(this.#port));
  }

  async #makeKeys(
    cluster: Cluster,
    hosts: Record<string, string>,
    kubeadm: string,
    signal?: AbortSignal,
  ): Promise<void> {
    const run = async (...args: string[]): Promise<string> => {
      const options = { env: this.#services.env, extendEnv: false, reject: false, cancelSignal: signal };
      const { failed, stdout, stderr } = await execa(kubeadm, args, options);
      if (failed) throw new KeelsonError(`kubeadm refused the cluster's configuration:\n${stderr}`);
      return stdout;
    };
    const [init, settings] = initConfiguration(cluster);
    const local = { certificatesDir: this.#pki, kubernetesVersion: await run("version", "--output=short") };
    const values = {
      [AT_BOOT.instanceId]: "stand-in",
      [AT_BOOT.zone]: "stand-in",
      // Only written into certificates. kubeadm refuses a loopback address here.
      [AT_BOOT.nodeIp]: "192.0.2.1",
      [AT_BOOT.internalHost]: hosts.internal,
      [AT_BOOT.publicHost]: hosts.public,
      [AT_BOOT.encryptionKey]: randomBytes(32).toString("base64"),
    } as Record<string, string | undefined>;
    const fill = (text: string): string => text.replace(/@[A-Z_]+@/g, (name) => values[name] ?? name);

    const config = join(this.#folder, "kubeadm.yaml");
    await writeFile(config, fill(printYaml(init, { ...settings, ...local })));
    await writeFile(join(this.#pki, "encryption.yaml"), fill(printYaml(ENCRYPTION_CONFIGURATION)));
    const phase = (...args: string[]): Promise<string> => run("init", "phase", ...args, `--config=${config}`);
    await Promise.all(["ca", "front-proxy-ca", "etcd-ca"].map((name) => phase("certs", name)));
    await Promise.all([
      phase("certs", "apiserver"),
      phase("certs", "sa"),
      ...["admin", "super-admin"].map((name) => phase("kubeconfig", name, `--kubeconfig-dir=${this.#folder}`)),
    ]);
  }

  async #startEtcd(program: string, signal?: AbortSignal): Promise<void> {
    const args = [
      "--data-dir=etcd-data",
      `--listen-client-urls=${ETCD_CLIENTS}`,
      `--advertise-client-urls=${ETCD_CLIENTS}`,
      `--listen-peer-urls=${ETCD_PEERS}`,
      `--initial-advertise-peer-urls=${ETCD_PEERS}`,
      `--initial-cluster=default=${ETCD_PEERS}`,
      "--enable-grpc-gateway=false",
    ];
    // The API server waits for it.
    await this.#services.start("etcd", { program, args, cwd: this.#folder, ready: () => true }, signal);
  }

  async #startApiServer({ network }: Cluster, program: string, signal?: AbortSignal): Promise<KubernetesApi> {
    this.#port = await freePort();
    const credentials = credentialsOf(await readFile(join(this.#folder, "super-admin.conf"), "utf8"));
    const api = new KubernetesApi({ address: this.address, serverName: "kubernetes", credentials });
    const configuration = {
      apiVersion: "pod-security.admission.config.k8s.io/v1",
      kind: "PodSecurityConfiguration",
      defaults: { enforce: this.#podSecurity },
      exemptions: { namespaces: ["kube-system"] },
    };
    const admission = { apiVersion: "apiserver.config.k8s.io/v1", kind: "AdmissionConfiguration" };
    await writeFile(
      join(this.#folder, "admission.yaml"),
      printYaml({ ...admission, plugins: [{ name: "PodSecurity", configuration }] }),
    );
    const args = [
      "--admission-control-config-file=admission.yaml",
      `--etcd-servers=${ETCD_CLIENTS}`,
      "--bind-address=127.0.0.1",
      `--secure-port=${this.#port}`,
      "--advertise-address=127.0.0.1",
      "--endpoint-reconciler-type=none",
      "--enable-aggregator-routing=true",
      `--service-cluster-ip-range=${network.services}`,
      "--authorization-mode=Node,RBAC",
      "--allow-privileged=true",
      "--tls-cert-file=pki/apiserver.crt",
      "--tls-private-key-file=pki/apiserver.key",
      "--client-ca-file=pki/ca.crt",
      "--service-account-key-file=pki/sa.pub",
      "--service-account-signing-key-file=pki/sa.key",
      "--service-account-issuer=https://kubernetes.default.svc.cluster.local",
      "--encryption-provider-config=pki/encryption.yaml",
    ];
    const ready = (): Promise<Date | undefined> => api.probe().catch(() => undefined);
    await this.#services.start("kube-apiserver", { program, args, cwd: this.#folder, ready }, signal);
    return api;
  }
}

function freePort(): Promise<number> {
  return new Promise((resolve, reject) => {
    const server = createServer().on("error", reject);
    server.listen(0, "127.0.0.1", () => {
      const { port } = server.address() as AddressInfo;
      server.close(() => resolve(port));
    });
  });
}
