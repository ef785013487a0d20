import { get } from "node:https";
import { connect, createServer, type Socket } from "node:net";
import { API_PORT } from "../../../../catalog/kubernetes.js";
import type { EmulatorView } from "../../shared/program/emulator.js";
import { splice } from "../../shared/program/relay.js";
import { LAB_ADDRESS, LAB_FILE } from "../../shared/settings.js";

const UNHEALTHY_THRESHOLD = 3;
const CHECK_TIMEOUT_MS = 10_000;

interface Target {
  readonly address: string;
  readonly clients: Set<Socket>;
  failures: number;
  checking: boolean;
}

/**
 * Stands in for both of the API's Network Load Balancers, which have the same targets. Health checks run every second.
 */
export class ApiLoadBalancer {
  readonly #targets = new Map<string, Target>();
  #turn = 0;

  constructor() {
    const accept = (client: Socket): void => this.#accept(client);
    createServer(accept).listen(API_PORT, LAB_ADDRESS);
    createServer(accept).listen(LAB_FILE.api);
  }

  updateTargets({ balancers, instances }: EmulatorView): void {
    const registered = balancers.flatMap(({ port, targets }) => (port === API_PORT ? targets : []));
    const wanted = instances.filter(({ id, running }) => running && registered.includes(id));
    for (const [id, target] of this.#targets) {
      if (wanted.some((instance) => instance.id === id)) continue;
      dropConnections(target);
      this.#targets.delete(id);
    }
    for (const { id, address } of wanted) {
      const target = this.#targets.get(id) ?? {
        address,
        clients: new Set(),
        failures: UNHEALTHY_THRESHOLD,
        checking: false,
      };
      this.#targets.set(id, target);
      if (!target.checking) void checkHealth(target);
    }
  }

  #accept(client: Socket): void {
    const all = [...this.#targets.values()];
    const healthy = all.filter(({ failures }) => failures < UNHEALTHY_THRESHOLD);
    // With no healthy target, AWS fails open and sends traffic to all targets.
    const candidates = healthy.length > 0 ? healthy : all;
    const target = candidates[this.#turn++ % candidates.length];
    if (!target) {
      client.destroy();
      return;
    }
    target.clients.add(client);
    client.on("close", () => target.clients.delete(client));
    splice(client, connect(API_PORT, target.address));
  }
}

function dropConnections({ clients }: Target): void {
  for (const client of clients) client.destroy(new Error("The target is deregistered or unhealthy"));
}

async function checkHealth(target: Target): Promise<void> {
  target.checking = true;
  const ready = await new Promise<boolean>((resolve) => {
    const options = { host: target.address, port: API_PORT, path: "/readyz", agent: false, rejectUnauthorized: false };
    get({ ...options, signal: AbortSignal.timeout(CHECK_TIMEOUT_MS) }, (response) =>
      resolve(response.resume().statusCode === 200),
    ).on("error", () => resolve(false));
  });
  target.failures = ready ? 0 : target.failures + 1;
  if (target.failures === UNHEALTHY_THRESHOLD) dropConnections(target);
  target.checking = false;
}
