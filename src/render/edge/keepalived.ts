import { BEACONS, RUN_FILE, TRACKED } from "../../agent/settings.js";
import { type Edge, type EdgeSide, SIDES } from "../../cluster/model.js";
import { HEADER } from "../../format/files.js";

/** A line, or a block with its heading. */
type Entry = string | readonly [heading: string, entries: readonly Entry[]];

function print(entries: readonly Entry[], indent = ""): string {
  const printed = entries.map((entry) =>
    typeof entry === "string"
      ? `${indent}${entry}\n`
      : `${indent}${entry[0]} {\n${print(entry[1], `${indent}  `)}${indent}}\n`,
  );
  return printed.join("");
}

/** Without the last three settings, recovery from a network partition can take half a minute. */
const GLOBALS = [
  "vrrp_version 3",
  "vrrp_rt_priority 50",
  "vrrp_no_swap",
  "vrrp_higher_prio_send_advert true",
  "vrrp_garp_master_delay 1",
  "vrrp_garp_master_refresh 5",
];

const ROUTER_ID = 77;
const BEACON_SECONDS = 0.2;

export function keepalivedConfig(edge: Edge, { side, address, peer }: EdgeSide): string {
  const instance = (name: string, id: number, entries: readonly Entry[]): Entry => [
    `vrrp_instance ${name}`,
    [
      "state BACKUP",
      "interface eth0",
      `virtual_router_id ${id}`,
      `unicast_src_ip ${address}`,
      ["unicast_peer", [peer]],
      ...entries,
    ],
  ];
  const main = instance("edge", ROUTER_ID, [
    // The higher the standby's priority, the sooner it takes over.
    `priority ${side === "a" ? 254 : 253}`,
    `advert_int ${edge.advertMilliseconds / 1000}`,
    "nopreempt",
    ["track_file", TRACKED.filter((name) => name !== "mastering")],
    ["virtual_ipaddress", [`${edge.floating}/32`]],
  ]);
  const beacons = SIDES.map((owner, index) =>
    instance(`standby_${owner}`, ROUTER_ID + 1 + index, [
      `priority ${owner === side ? 200 : 100}`,
      `advert_int ${BEACON_SECONDS}`,
      ...(owner === side ? [["track_file", ["mastering"]] as const] : []),
      ["virtual_ipaddress", [`${BEACONS[owner]}/32 dev lo`]],
    ]),
  );
  return print([
    HEADER,
    "# The agent puts the name of the machine's interface in place of eth0.",
    ["global_defs", GLOBALS],
    "# With weight 0, a file that holds 1 means a fault, and the other machine takes over at once.",
    ...TRACKED.map((name): Entry => [`track_file ${name}`, [`file ${RUN_FILE[name]}`, "weight 0"]]),
    main,
    ...(edge.sides.length > 1
      ? ["# A machine advertises its own of these while it is not the master. That is how the other knows.", ...beacons]
      : []),
  ]);
}
