import { DEFAULT_QUOTAS } from "../catalog/aws-limits.js";
import { edgeGroup, firewallOf, groupsOf } from "../cluster/firewall.js";
import type { Cidr } from "../config/cidr.js";
import type { Path } from "../config/diagnostic.js";
import { holdsPrivateKey } from "../words.js";
import { isPrivate } from "./network.js";
import { itemsAt, type Rule, writtenPools } from "./rule.js";

const API_RANGES: Path = ["api", "allowCidrs"];
const SSH_RANGES: Path = ["aws", "sshCidrs"];

/** Also catches 0.0.0.0/1 with 128.0.0.0/1, and the like. */
const isWideOpen = (range: Cidr): boolean => range.prefix < 8;

/** An OpenSSH public key is its type, then base64 of length-prefixed fields of which the first is the type again. */
function isPublicKey(line: string): boolean {
  const [, type, encoded = ""] =
    /^(?:[^\n]* )??((?:ssh|ecdsa|sk)-[\w@.-]+)[ \t]+([\w+/]+=*)(?:[ \t][^\n]*)?$/.exec(line) ?? [];
  const bytes = Buffer.from(encoded, "base64");
  const fields: Buffer[] = [];
  let offset = 0;
  while (offset + 4 <= bytes.length) {
    const end = offset + 4 + bytes.readUInt32BE(offset);
    fields.push(bytes.subarray(offset + 4, end));
    offset = end;
  }
  const whole = offset === bytes.length || type?.includes("-cert-") === true;
  return whole && fields.length > 1 && fields[0]?.toString() === type;
}

export const accessRules: readonly Rule[] = [
  {
    id: "api/open",
    severity: "warning",
    explanation:
      "An API that anyone can reach is guarded by its authentication alone, and is open to every flaw in it.",
    *find({ spec, cluster }) {
      for (const [path, range] of itemsAt(API_RANGES, spec.api.allowCidrs)) {
        if (!isWideOpen(range)) continue;
        const who = cluster.api.public ? "the internet" : "every network with a route to the VPC";
        yield { path, message: `${range} opens the API to ${who}`, hint: "List only your own offices and VPN." };
      }
    },
  },
  {
    id: "api/unreachable",
    severity: "warning",
    explanation: "A public endpoint sees its callers' public addresses, so a private range never matches.",
    *find({ cluster: { api, eks } }) {
      if (eks || !api.public || api.allowCidrs.length === 0 || !api.allowCidrs.every(isPrivate)) return;
      yield {
        path: API_RANGES,
        message: "The API is public, but only private ranges may reach it",
        hint: "Add the public address that you call from, or set `public: false` if you have a route into the VPC.",
        reads: [API_RANGES, ["api", "public"]],
      };
    },
  },
  {
    id: "ssh/open",
    severity: "warning",
    explanation: "Session Manager gives a shell with no open port at all.",
    *find({ spec }) {
      for (const [path, range] of itemsAt(SSH_RANGES, spec.aws.sshCidrs)) {
        if (!isWideOpen(range)) continue;
        yield { path, message: `${range} opens SSH to everyone`, hint: "List only your own offices and VPN." };
      }
    },
  },
  {
    id: "ssh/key",
    severity: "error",
    explanation:
      "`sshKeys` goes into user data, which anyone who can describe the instance can read. It takes public keys, one line each. A key that is cut short locks you out without an error.",
    *find({ spec }) {
      const keys = [[["aws"], spec.aws] as const, ...writtenPools(spec)].flatMap(([path, { sshKeys }]) =>
        itemsAt([...path, "sshKeys"], sshKeys),
      );
      for (const [path, key] of keys) {
        const hint = "Paste the one line of the .pub file, which starts like `ssh-ed25519 AAAA`.";
        if (holdsPrivateKey(key)) {
          yield { path, message: "This is a private key", hint: `${hint} If this file was shared, replace the key.` };
        } else if (!isPublicKey(key.trim())) yield { path, message: "This is not a whole OpenSSH public key", hint };
      }
    },
  },
  {
    id: "aws/rule-quota",
    severity: "error",
    allowable: true,
    explanation:
      "Each range takes a rule, on an edge for each of its ports, and an account starts with a quota of 60 inbound rules for a security group.",
    *find({ cluster }) {
      const quota = DEFAULT_QUOTAS.rulesPerSecurityGroup;
      const counts = new Map<string, number>();
      for (const { group, direction } of firewallOf(cluster))
        if (direction === "ingress") counts.set(group, (counts.get(group) ?? 0) + 1);
      for (const group of groupsOf(cluster)) {
        const count = counts.get(group) ?? 0;
        // kubeadm's control plane has the same ranges as the workers and more rules besides.
        if (count <= quota || (group === "workers" && !cluster.eks)) continue;
        const edge = cluster.edges.find((one) => edgeGroup(one) === group);
        const ssh = group === (cluster.eks ? "workers" : "control-plane");
        yield {
          path: edge ? [...edge.path, "ports"] : ssh ? SSH_RANGES : API_RANGES,
          message: `The security group ${group} would have ${count} inbound rules, and the default quota is ${quota}`,
          hint: "Merge some ranges, or have the quota raised.",
        };
      }
    },
  },
];
