import type { Report } from "../../../agent/settings.js";
import { describeAnswer, type EdgePair } from "./pair.js";

export interface EdgeMachineStatus {
  readonly side: string;
  readonly id?: string;
  readonly address?: string;
  readonly publicAddress?: string;
  readonly state: Report["state"] | "unreachable";
  /** How many ports the instance serves. */
  readonly listeners?: number;
}

export interface EdgeStatus {
  readonly name: string;
  readonly zone: string;
  readonly floatingAddress: string;
  /** Where clients reach the edge. */
  readonly publicAddress?: string;
  /** The side to which EC2 has assigned the floating address. */
  readonly holder?: string;
  readonly machines: readonly EdgeMachineStatus[];
  /** Empty when the edge is healthy. */
  readonly faults: readonly string[];
}

export async function inspectEdge(pair: EdgePair): Promise<EdgeStatus> {
  const { name, zone, floating: floatingAddress } = pair.edge;
  const { instances, holder, floating } = await pair.state();
  const answers = await Promise.all(instances.map((instance) => pair.report(instance)));
  const machines = instances.map(({ side, machine, publicAddress }, index): EdgeMachineStatus => {
    const answer = answers[index];
    const { state = "unreachable" as const, listeners = undefined } = typeof answer === "object" ? answer : {};
    return { side, id: machine?.id, address: machine?.privateIp, publicAddress, state, listeners };
  });
  const masters = machines.filter(({ state }) => state === "master").map(({ side }) => side);
  const faults = [
    ...instances.flatMap((instance, index) => {
      const complaint = describeAnswer(answers[index] ?? "");
      return complaint ? [`${pair.nameOf(instance)}: ${complaint}`] : [];
    }),
    ...(masters.length > 1 ? [`Both instances of ${name} are masters, so VRRP does not pass between them`] : []),
    ...(holder && masters.includes(holder.side) ? [] : [`The floating address of ${name} is not on a master`]),
    ...(floating?.privateIp === floatingAddress
      ? []
      : [`The public address of ${name} is not associated with its floating address. \`keelson up\` fixes that`]),
  ];
  return { name, zone, floatingAddress, publicAddress: floating?.ip, holder: holder?.side, machines, faults };
}
