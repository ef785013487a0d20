import { setFlagsFromString } from "node:v8";
import { Aws } from "./aws.js";
import { Announcer } from "./cluster/announce.js";
import { Api } from "./cluster/api.js";
import { Mirror } from "./cluster/mirror.js";
import { nodeOf, type RawService, serviceOf, sliceOf } from "./cluster/objects.js";
import { serveControl } from "./control.js";
import { FloatingAddress } from "./failover/address.js";
import { Vrrp } from "./failover/vrrp.js";
import { type Patience, watchProxy } from "./failover/watchdog.js";
import { attempt, Forwarder } from "./forwarder.js";
import { readMachine } from "./machine.js";
import { log, metrics, serveMetrics, troubles } from "./observe.js";
import type { Snapshot } from "./routes.js";
import { type Report, RUN_FILE } from "./settings.js";
import { coalesce, Flag } from "./support.js";

/** In case the watchdog has died. */
const SECOND_OPINION: Patience = { tick: 100, silentTicks: 30, goodAnswers: 2 };
/** How often failed work is tried again, and what runs is saved. */
const ROUND = 2000;

export async function runAgent(): Promise<void> {
  // On a machine with much memory, V8 would let the heap grow to four times what is alive. NODE_OPTIONS refuses this.
  setFlagsFromString("--heap-growing-percent=80");
  const machine = readMachine();
  const aws = new Aws(machine);
  const api = new Api(machine.api, () => aws.token());
  const vrrp = new Vrrp(machine);
  const address = new FloatingAddress(aws, vrrp, machine.paired);
  const forwarder = new Forwarder(machine);
  const announcer = new Announcer(api, machine);

  const announce = coalesce(async () => {
    await attempt("status", () => announcer.announce(address.master ? forwarder.verdicts : []));
  });
  let tidyAt = 0;
  const sync = coalesce(async () => {
    await forwarder.sync(mirrors.every(({ items }) => items) ? snapshot : undefined);
    announce();
    if (performance.now() < tidyAt) return;
    await forwarder.tidy();
    tidyAt = performance.now() + ROUND / 2;
  });
  const services = new Mirror(api, "/api/v1/services", (raw: RawService) => serviceOf(raw, machine.className), sync);
  const slices = new Mirror(api, "/apis/discovery.k8s.io/v1/endpointslices", sliceOf, sync);
  const nodes = new Mirror(api, "/api/v1/nodes", nodeOf, sync);
  const mirrors = [services, slices, nodes];
  const snapshot = (): Snapshot => {
    return {
      services: services.items?.values() ?? [],
      slices: slices.items?.values() ?? [],
      nodes: nodes.items?.values() ?? [],
    };
  };

  const unready = new Flag(RUN_FILE.ready);
  watchProxy(SECOND_OPINION, (healthy) => unready.set(!healthy || !forwarder.listeners));

  const report = (): Report => {
    const { master, hearsStandby } = vrrp.look();
    const fault = vrrp.fault();
    const listed = mirrors.every(({ following }) => following) || troubles.list().length > 0;
    return {
      state: fault ? "faulty" : master ? "master" : "standby",
      fault,
      ownsAddress: address.owned ?? false,
      paired: machine.paired,
      hearsStandby,
      troubles: listed ? troubles.list() : ["it has yet to read the cluster"],
      listeners: forwarder.listeners?.length ?? 0,
      configuration: machine.digest,
    };
  };
  await serveControl({
    status: report,
    switchover: () => vrrp.handOver().then(report),
    claim: () => address.claim().then(report),
  });
  serveMetrics(machine.address, () => {
    const { listeners = [], verdicts } = forwarder;
    metrics.master.set(Number(address.master));
    metrics.ownsAddress.set(Number(address.owned ?? false));
    metrics.healthy.set(Number(!vrrp.fault()));
    metrics.following.set(Number(mirrors.every(({ following }) => following)));
    metrics.listeners.set(listeners.length);
    metrics.backends.set(listeners.reduce((sum, { backends }) => sum + backends.length, 0));
    metrics.refusals.set(verdicts.reduce((sum, { refusals }) => sum + refusals.length, 0));
  });

  log.info({ side: machine.side, configuration: machine.digest }, "started");
  setInterval(sync, ROUND);
  await Promise.all([address.run(announce), ...mirrors.map((mirror) => mirror.run())]);
}
