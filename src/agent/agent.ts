import { setFlagsFromString } from "node:v8";
import { Aws } from "./aws.js";
import { serveControl } from "./control.js";
import { FloatingAddress } from "./failover/address.js";
import { Vrrp } from "./failover/vrrp.js";
import { type HealthCheck, watchProxy } from "./failover/watchdog.js";
import { attempt, Forwarder } from "./forwarder.js";
import { readMachine } from "./machine.js";
import { log, metrics, serveMetrics, troubles } from "./observe.js";
import type { Snapshot } from "./routes.js";
import { type RawService, type Report, RUN_FILE } from "./settings.js";
import { coalesce, Flag } from "./support.js";
import { Announcer } from "./watch/announce.js";
import { Api } from "./watch/api.js";
import { Informer } from "./watch/informer.js";
import { nodeOf, serviceOf, sliceOf } from "./watch/objects.js";

/** A slower health check of HAProxy, in case the watchdog process has died. */
const BACKUP_CHECK: HealthCheck = { tick: 100, silentTicks: 30, goodAnswers: 2 };
/** How often the agent retries failed work and saves the running listeners. */
const RESYNC_INTERVAL_MS = 2000;

export async function runAgent(): Promise<void> {
  // With plenty of memory, V8 lets the heap grow to four times the live data. NODE_OPTIONS does not accept this flag.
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
    await forwarder.sync(informers.every(({ items }) => items) ? snapshot : undefined);
    announce();
    if (performance.now() < tidyAt) return;
    await forwarder.tidy();
    tidyAt = performance.now() + RESYNC_INTERVAL_MS / 2;
  });
  const services = new Informer(api, "/api/v1/services", (raw: RawService) => serviceOf(raw, machine.className), sync);
  const slices = new Informer(api, "/apis/discovery.k8s.io/v1/endpointslices", sliceOf, sync);
  const nodes = new Informer(api, "/api/v1/nodes", nodeOf, sync);
  const informers = [services, slices, nodes];
  const snapshot = (): Snapshot => {
    return {
      services: services.items?.values() ?? [],
      slices: slices.items?.values() ?? [],
      nodes: nodes.items?.values() ?? [],
    };
  };

  const unready = new Flag(RUN_FILE.ready);
  watchProxy(BACKUP_CHECK, (healthy) => unready.set(!healthy || !forwarder.listeners));

  const report = (): Report => {
    const { master, hearsStandby } = vrrp.look();
    const fault = vrrp.fault();
    const listed = informers.every(({ following }) => following) || troubles.list().length > 0;
    return {
      state: fault ? "faulty" : master ? "master" : "standby",
      fault,
      ownsAddress: address.owned ?? false,
      paired: machine.paired,
      hearsStandby,
      troubles: listed ? troubles.list() : ["the agent has not listed the cluster's objects yet"],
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
    metrics.following.set(Number(informers.every(({ following }) => following)));
    metrics.listeners.set(listeners.length);
    metrics.backends.set(listeners.reduce((sum, { backends }) => sum + backends.length, 0));
    metrics.refusals.set(verdicts.reduce((sum, { refusals }) => sum + refusals.length, 0));
  });

  log.info({ side: machine.side, configuration: machine.digest }, "started");
  setInterval(sync, RESYNC_INTERVAL_MS);
  await Promise.all([address.run(announce), ...informers.map((informer) => informer.run())]);
}
