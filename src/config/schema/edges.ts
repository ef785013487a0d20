import * as z from "zod/mini";
import { quote } from "../../words.js";
import { Invalid } from "../problems.js";
import { imageId, instanceType, zone } from "./aws.js";
import { diskOf } from "./machine.js";
import { byName, cidr, filledList, flag, key, option, scalar, scalarOrMapping, size, text, word } from "./values.js";

export interface PortRange {
  readonly protocol: "tcp" | "udp";
  readonly first: number;
  readonly last: number;
}

export function formatPorts({ protocol, first, last }: PortRange): string {
  return `${first}${last > first ? `-${last}` : ""}${protocol === "udp" ? "/udp" : ""}`;
}

const ports = scalar<PortRange, string | number>("a port", { type: ["string", "integer"] }, (spelling) => {
  const match = /^(\d+)(?: *- *(\d+))?(?:\/(tcp|udp))?$/.exec(spelling.trim().toLowerCase());
  const [first, last] = [Number(match?.[1]), Number(match?.[2] ?? match?.[1])];
  if (!match) return new Invalid(`${quote(spelling)} is not a port`, "Write 80, 5353/udp or 8000-8010.");
  if (first > last) return new Invalid(`${quote(spelling)} runs backwards`, `Write ${last}-${first}.`);
  if (first < 1 || last > 65_535) return new Invalid(`There is no port ${first < 1 ? first : last}`, "Use 1 to 65535.");
  return { protocol: match[3] === "udp" ? "udp" : "tcp", first, last };
});

/** VRRP counts in hundredths of a second, in 12 bits. */
const advertInterval = scalar("a time, such as 100ms", { type: "string" }, (spelling) => {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) *(ms|s)$/.exec(spelling.trim().toLowerCase()) ?? [];
  if (!unit) return new Invalid(`${quote(spelling)} is not a time`, "Write it with its unit, such as 100ms or 1s.");
  const milliseconds = Math.round(Number(amount) * (unit === "s" ? 1000 : 1));
  if (milliseconds >= 10 && milliseconds <= 40_950 && milliseconds % 10 === 0) return milliseconds;
  return new Invalid(`VRRP cannot advertise every ${quote(spelling)}`, "Write 10ms to 40s, in steps of 10ms.");
});

const edge = z.strictObject({
  zone: key(zone, "One of `aws.zones`, or a Wavelength or Local Zone. Both machines are there."),
  ha: option(flag, "Whether it is a pair of machines. Default: true."),
  instanceType: option(instanceType, "Their instance type. Default: `t3.medium`."),
  image: option(imageId, "An AMI based on Ubuntu or Debian. Default: Ubuntu 24.04, or HAProxy Enterprise's."),
  disk: option(scalarOrMapping(size, diskOf("10Gi")), "The root disk, or its size. Default: `10Gi`."),
  ports: key(filledList(ports), "What Services of class `keelson/<name>` may use: `80`, `5353/udp`, `8000-8010`."),
  allowCidrs: option(filledList(cidr), "Who may reach those ports. Default: everyone."),
  metricsCidrs: option(z.array(cidr), "Who may read the agent's metrics, on port 9405. Default: nobody."),
  edition: option(word("community", "enterprise"), "Which HAProxy. Default: `community`."),
  advertInterval: option(advertInterval, "The master is given up after three of these in silence. Default: `100ms`."),
  extraConfig: option(text, "More of HAProxy's configuration, as whole sections."),
});

export const edges = byName(40, edge);

export type EdgeSpec = z.output<typeof edge>;
