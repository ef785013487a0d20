import { HAPROXY_ENTERPRISE, ubuntu } from "../catalog/images.js";
import { architectureOf } from "../catalog/instance-types.js";
import { kindOf, mtuOf } from "../catalog/outlying-zones.js";
import { Cidr } from "../spec/cidr.js";
import type { EdgeSpec } from "../spec/schema/edges.js";
import { Size } from "../spec/size.js";
import { compareText } from "../words.js";
import { type Context, resolveDisk, resolveImage } from "./machines.js";
import { type Edge, type EdgeSide, SIDES } from "./model.js";
import { TAG } from "./names.js";
import { distinctRanges } from "./network.js";

// These defaults belong to format version 1.
const DEFAULT_DISK = new Size(10 * 1024);
const DEFAULT_TYPE = "t3.medium";
const DEFAULT_ADVERT_MILLISECONDS = 100;

/** AWS keeps a subnet's first four addresses. */
const FIRST_ADDRESS = 4;

export function resolveEdge(name: string, written: EdgeSpec, subnet: Cidr, context: Context): Edge {
  const { zone, edition = "community", instanceType = DEFAULT_TYPE } = written;
  const architecture = architectureOf(instanceType);
  const stock = edition === "enterprise" ? HAPROXY_ENTERPRISE : ubuntu(architecture);
  const disk = written.disk instanceof Size ? { size: written.disk } : written.disk;
  const sides = SIDES.map((side, index): EdgeSide => {
    return {
      side,
      address: subnet.address(FIRST_ADDRESS + 1 + index),
      peer: subnet.address(FIRST_ADDRESS + 2 - index),
      tags: { Name: context.names.of(`edge.${name}.${side}`), [TAG.edge]: name, [TAG.side]: side },
    };
  });
  return {
    role: "edge",
    name,
    path: ["edges", name],
    zone,
    zones: [zone],
    place: kindOf(zone),
    mtu: mtuOf([zone]),
    subnet,
    floating: subnet.address(FIRST_ADDRESS),
    sides: written.ha === false ? sides.slice(0, 1) : sides,
    instanceTypes: [instanceType],
    image: resolveImage(written.image, architecture, stock, context.lock),
    disk: resolveDisk({ size: DEFAULT_DISK, ...disk }, kindOf(zone)),
    ports: written.ports.toSorted((a, b) => compareText(a.protocol, b.protocol) || a.first - b.first),
    allowCidrs: distinctRanges(written.allowCidrs ?? [Cidr.of("0.0.0.0/0")]),
    metricsCidrs: distinctRanges(written.metricsCidrs),
    edition,
    advertMilliseconds: written.advertInterval ?? DEFAULT_ADVERT_MILLISECONDS,
  };
}

/** What a Service names as its `loadBalancerClass`. */
export const classOf = (edge: string): string => `keelson/${edge}`;
