import { setTimeout as sleep } from "node:timers/promises";
import { classOf } from "../src/cluster/edges.js";
import { Cidr } from "../src/config/cidr.js";
import type { EdgeHarness } from "../src/sandbox/drills/edge/harness.js";
import { HelperProcess } from "../src/sandbox/drills/edge/traffic.js";
import { SERVICES, SLICES } from "../src/sandbox/drills/edge/workload.js";
import { monotonic } from "../src/sandbox/labs/edges/program/traffic.js";
import { quantile, report } from "./report.js";

/** An unused range of the example's VPC. The router answers for all its addresses, in place of pods. */
const PODS = Cidr.of("10.0.64.0/18");
const range = (from: number, count: number): string[] =>
  Array.from({ length: count }, (_, index) => PODS.address(from + index));

async function publish(
  harness: EdgeHarness,
  name: string,
  port: number,
  targetPort: number,
  addresses: readonly string[],
): Promise<void> {
  const spec = {
    type: "LoadBalancer",
    loadBalancerClass: classOf(harness.edge.name),
    allocateLoadBalancerNodePorts: false,
  };
  await harness.api.create(SERVICES, { metadata: { name }, spec: { ...spec, ports: [{ port }] } });
  await setEndpoints(harness, name, targetPort, addresses);
}

function setEndpoints(
  { api, edge }: EdgeHarness,
  name: string,
  port: number,
  addresses: readonly string[],
): Promise<unknown> {
  return api.apply(`${SLICES}/${name}`, {
    apiVersion: "discovery.k8s.io/v1",
    kind: "EndpointSlice",
    metadata: { name, labels: { "kubernetes.io/service-name": name } },
    addressType: "IPv4",
    ports: [{ name: "", port }],
    endpoints: addresses.map((address) => ({ addresses: [address], zone: edge.zone })),
  });
}

const TIMEOUTS = "timeout connect 2s\n timeout client 1m\n timeout server 1m";
/** The command that runs HAProxy with `config` for the given number of seconds. */
const haproxy = (seconds: number, config: string): string[] => [
  "bash",
  "-c",
  `timeout ${seconds} haproxy -f <(echo "$0"); true`,
  config,
];

async function wrk(
  harness: EdgeHarness,
  address: string,
  seconds: number,
  ...flags: string[]
): Promise<{ rate: number; total: number; failed: number }> {
  const output = await harness.onRouter("wrk", "-t1", "-c32", `-d${seconds}s`, ...flags, `http://${address}/`);
  const faults = /Socket errors:.*|Non-2xx or 3xx responses:.*/g;
  const failed = [...output.matchAll(faults)].flatMap(([line]) => line.split(":")[1]?.match(/\d+/g) ?? []);
  return {
    rate: Number(/Requests\/sec: *(\S+)/.exec(output)?.[1]),
    total: Number(/(\d+) requests in/.exec(output)?.[1]),
    failed: failed.reduce((sum, count) => sum + Number(count), 0),
  };
}

export async function benchUnderLoad(harness: EdgeHarness): Promise<void> {
  const { master } = await harness.settled();
  const [old, fresh] = [range(1, 10), range(11, 10)];
  const own = harness.edge.sides.find(({ side }) => side === master.side)?.address;
  await harness.onRouter("ip", "route", "replace", "local", String(PODS), "dev", "lo");
  const servers = old.map((address, index) => `server s${index} ${address}:8080`).join("\n ");
  const running = [
    harness.onRouter(
      ...haproxy(66, `frontend pods\n mode http\n timeout client 1m\n bind :8080\n http-request return status 200`),
    ),
    harness.on(master, ...haproxy(52, `listen minimal\n mode tcp\n ${TIMEOUTS}\n bind ${own}:8000\n ${servers}`)),
  ];
  await publish(harness, "loaded", 443, 8080, old);
  await sleep(2000);

  const rounds: number[][] = [];
  for (let round = 0; round < 21; round++) {
    const rates = [0, 0];
    for (const side of round % 2 ? [1, 0] : [0, 1])
      rates[side] = (await wrk(harness, side ? `${own}:8000` : `${harness.edge.floating}:443`, 1)).rate;
    rounds.push(rates);
  }
  const [ours = 0, minimal = 0] = [0, 1].map((side) =>
    quantile(
      rounds.map((round) => round[side] ?? 0),
      0.5,
    ),
  );
  report(
    "throughput / a minimal configuration's",
    ours / minimal,
    "at least",
    0.95,
    `${ours.toFixed(0)} and ${minimal.toFixed(0)} requests/s`,
  );

  // Each pod starts to refuse connections 200 ms after it is removed from the Service.
  await harness.onRouter("nft", "add table ip pods; add chain ip pods gone { type filter hook input priority 0; }");
  const load = wrk(harness, `${harness.edge.floating}:443`, 10, "-H", "Connection: close");
  for (const [index, address] of old.entries()) {
    await sleep(400);
    await setEndpoints(harness, "loaded", 8080, [...fresh.slice(0, index + 1), ...old.slice(index + 1)]);
    await sleep(200);
    await harness.onRouter(
      "nft",
      `add rule ip pods gone ip daddr ${address} tcp flags syn / syn,ack reject with tcp reset`,
    );
  }
  const { total, failed } = await load;
  report("failed requests while every backend is replaced", failed, "at most", 0, `of ${total}`);
  await harness.onRouter("nft", "delete table ip pods");
  await Promise.all([...running, harness.api.remove(`${SERVICES}/loaded`)]);
}

export async function benchEndpoints(harness: EdgeHarness): Promise<void> {
  const [services, each, changes] = [500, 10, 300];
  const backend = new HelperProcess(harness.network.onRouter(), "backend", 8081, 8081, "0.0.0.0");
  harness.afterwards(() => backend.stop());
  await backend.nextLine();
  for (let index = 0; index < services; index++)
    await publish(harness, `s${index}`, 10_000 + index, 8081, range(100 + index * each, each));
  const { master } = await harness.settled();
  await harness.until("every Service to get an address", async () => {
    const statuses = await harness.api.list<{ status: { loadBalancer: { ingress?: object } } }>(SERVICES);
    return statuses.filter(({ status }) => status.loadBalancer.ingress).length === services || undefined;
  });
  await sleep(10_000);

  const probe = await harness.probe("tcp", 10_000);
  const delays: number[] = [];
  for (const address of range(10_000, changes)) {
    const sent = monotonic();
    await setEndpoints(harness, "s0", 8081, [address]);
    delays.push(
      (await harness.until("the new backend", async () => (await probe.after(150)).answers[address]?.first)) - sent,
    );
  }
  const detail = `${services} Services, ${services * each} endpoints, ${changes} changes; median ${quantile(delays, 0.5).toFixed(0)} ms`;
  report("endpoint change to traffic, p99 in ms", quantile(delays, 0.99), "at most", 100, detail);

  const peak = async (program: string): Promise<number> => {
    // Several processes carry the unit's name in their environment. The unit's main process has the largest peak.
    const statuses = `grep -lszx LAB_UNIT=${program} /proc/[0-9]*/environ | sed s/environ/status/`;
    const output = await harness.on(master, "sh", "-c", `grep -hs VmHWM $(${statuses}) | sort -rnk 2`);
    return (Number(/\d+/.exec(output)?.[0]) * 1024) / 1e6;
  };
  report(
    "the agent's peak MB",
    await peak("agent"),
    "at most",
    150,
    `resident; the watchdog has ${(await peak("watchdog")).toFixed(0)}`,
  );
}
