/** Each of these breaks something while a client keeps asking, and gives the client's longest outage. */
import { setTimeout as sleep } from "node:timers/promises";
import { EC2Client, StartInstancesCommand, StopInstancesCommand } from "@aws-sdk/client-ec2";
import { DeleteRolePolicyCommand, IAMClient, ListRolesCommand, PutRolePolicyCommand } from "@aws-sdk/client-iam";
import { CLAIM_TIMING } from "../../../agent/settings.js";
import { edgeGroup } from "../../../cluster/firewall.js";
import type { EdgeInstance } from "../../../targets/aws/edges/pair.js";
import { demand } from "../drill.js";
import type { Probe } from "./traffic.js";
import type { Trial } from "./trial.js";
import { Workload } from "./workload.js";

export interface Roles {
  readonly master: EdgeInstance;
  readonly standby: EdgeInstance;
}

export type Failure = (trial: Trial, probe: Probe, roles: Roles) => Promise<number>;

/** Publishes a Service, and starts a client once both machines serve it. */
export async function underTraffic(trial: Trial): Promise<Probe> {
  const [first] = (await Workload.publish(trial)).ports;
  demand(first, `${trial.edge.name} declares no port that the sandbox can serve`);
  const probe = await trial.probe(first.protocol, first.port);
  const { standby } = await trial.settled();
  await trial.until("the standby to serve the port too", async () => {
    const report = await trial.pair.report(standby);
    return (typeof report === "object" && report.listeners > 0 && report.hearsStandby === false) || undefined;
  });
  await trial.answered(probe);
  return probe;
}

async function power(trial: Trial, { machine }: EdgeInstance, on: boolean): Promise<void> {
  const [ec2, input] = [new EC2Client(trial.context.access), { InstanceIds: [machine?.id ?? ""] }];
  await (on ? ec2.send(new StartInstancesCommand(input)) : ec2.send(new StopInstancesCommand(input)));
  await trial.until(
    `${machine?.id} to be ${on ? "on" : "off"}`,
    () => !!trial.network.onMachine(machine?.id ?? "") === on || undefined,
  );
}

/** Waits for the standby to take over, mends the fault, and demands that the old master does not take the address back. */
async function takeOver(trial: Trial, probe: Probe, { standby }: Roles, mend?: () => Promise<void>): Promise<number> {
  await trial.movedTo(standby);
  const outage = await trial.answered(probe);
  await mend?.();
  await trial.settled();
  await sleep(4 * trial.edge.advertMilliseconds);
  demand((await trial.settled()).master.side === standby.side, "The old master took the address back");
  return outage;
}

export const loseMachine: Failure = async (trial, probe, roles) => {
  await power(trial, roles.master, false);
  return takeOver(trial, probe, roles, () => power(trial, roles.master, true));
};

export const killProxy: Failure = async (trial, probe, roles) => {
  await trial.signal(roles.master, "haproxy", "KILL");
  return takeOver(trial, probe, roles);
};

export const hangProxy: Failure = async (trial, probe, roles) => {
  await trial.signal(roles.master, "haproxy", "STOP");
  return takeOver(trial, probe, roles, () => trial.signal(roles.master, "haproxy", "CONT"));
};

/** Stopped and not killed, so that nothing starts it again. */
export const loseWatchdog: Failure = async (trial, probe, roles) => {
  await trial.signal(roles.master, "watchdog", "STOP");
  await trial.signal(roles.master, "haproxy", "KILL");
  return takeOver(trial, probe, roles, () => trial.signal(roles.master, "watchdog", "KILL"));
};

export const switchOver: Failure = async (trial, probe, roles) => {
  await trial.pair.switchOver();
  return takeOver(trial, probe, roles);
};

/** Sends the floating address to its owner in the emulator, whatever ARP says. */
function routeByOwner(trial: Trial): void {
  if (trial.network.routesByOwner) return;
  const range = `${trial.edge.floating}/32`;
  let wanted = true;
  const following = (async () => {
    for (let routed: string | undefined; wanted; await sleep(50)) {
      const { holder } = await trial.pair.state();
      const owner = trial.edge.sides.find(({ side }) => side === holder?.side)?.address;
      if (owner && owner !== routed) await trial.onRouter("ip", "route", "replace", range, "via", owner);
      routed = owner;
    }
    await trial.onRouter("ip", "route", "delete", range);
  })();
  following.catch(() => undefined);
  trial.afterwards(() => {
    wanted = false;
    return following;
  });
}

/** A VPC ignores ARP, so without the call to EC2 there is no failover. The drill withholds that right for a while. */
export const claimAddress: Failure = async (trial, probe, roles) => {
  const { names } = trial.stage.cluster;
  const iam = new IAMClient(trial.context.access);
  const { Roles = [] } = await iam.send(new ListRolesCommand({ PathPrefix: names.iamPath }));
  const role = Roles.find(({ RoleName }) => RoleName?.startsWith(names.rolePrefix(edgeGroup(trial.edge))));
  const policy = { RoleName: role?.RoleName, PolicyName: "keelson-drill" };
  const denial = { Version: "2012-10-17", Statement: [{ Effect: "Deny", Action: "ec2:*", Resource: "*" }] };
  routeByOwner(trial);
  await iam.send(new PutRolePolicyCommand({ ...policy, PolicyDocument: JSON.stringify(denial) }));

  await power(trial, roles.master, false);
  await trial.until("the standby to be refused by EC2", async () => {
    const report = await trial.pair.report(roles.standby);
    return (typeof report === "object" && report.troubles.some((one) => one.includes("Not authorized"))) || undefined;
  });
  await probe.read();
  demand(Object.keys((await probe.after(500)).answers).length === 0, "Traffic flowed although EC2 refused the address");
  await iam.send(new DeleteRolePolicyCommand(policy));
  await takeOver(trial, probe, roles, () => power(trial, roles.master, true));

  await trial.answered(probe);
  return killProxy(trial, probe, { master: roles.standby, standby: roles.master });
};

const NO_VRRP =
  "add table ip drill; add chain ip drill cut { type filter hook input priority -10; }; add rule ip drill cut ip protocol 112 drop";

/** `a` is the master first, because it wins when the two meet again, and must then take the address back from `b`. */
export const partition: Failure = async (trial, probe, roles) => {
  if (roles.master.side !== "a") await trial.pair.switchOver();
  const { master, standby } = await trial.settled();
  routeByOwner(trial);
  await trial.answered(probe);
  const before = await trial.claims();

  for (const instance of [master, standby]) await trial.on(instance, "nft", NO_VRRP);
  await trial.movedTo(standby);
  await sleep(CLAIM_TIMING.move + CLAIM_TIMING.sure);
  const apart = (await trial.claims()) - before;
  demand(apart === 1, `The machines asked for the address ${apart} times while they could not hear each other`);

  for (const instance of [master, standby]) await trial.on(instance, "nft", "delete table ip drill");
  await trial.settled();
  const all = (await trial.claims()) - before;
  demand(all <= 2, `The machines asked for the address ${all} times in all`);
  return trial.answered(probe);
};
