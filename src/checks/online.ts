import { EKS_BARRED_ZONES } from "../catalog/eks.js";
import { ec2Architecture } from "../catalog/instance-types.js";
import { borderGroupOf, kindOf } from "../catalog/outlying-zones.js";
import { type AwsCluster, type Hardware, hardwareOf } from "../cluster/model.js";
import type { Path } from "../config/diagnostic.js";
import { listOf, quote } from "../words.js";
import { type AccountFacts, Unanswered } from "./account-facts.js";
import { writtenPolicies } from "./iam.js";
import { withheldOperations } from "./key-policy.js";
import { type AwsSubject, itemsAt, placedZones, type Rule, typesOf, writtenPools } from "./rule.js";

export interface OnlineSubject extends AwsSubject {
  readonly facts: AccountFacts;
}

const DISK_KEY: Path = ["aws", "diskKmsKey"];

const SERVICE_ROLES = {
  "auto-scaling": "autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling",
  "spot-fleet": "spotfleet.amazonaws.com/AWSServiceRoleForEC2SpotFleet",
} as const;

/** Each instance type, with the zones that should offer it and do not. */
function* offeringGaps(
  cluster: AwsCluster,
  { offerings, zones }: AccountFacts,
): Generator<{ path: Path; type: string; lacking: string[]; fatal: boolean }> {
  if (offerings instanceof Unanswered) return;
  for (const machines of hardwareOf(cluster)) {
    // A zone that the account cannot use has its own diagnostic.
    const real = machines.zones.filter((zone) => zones instanceof Unanswered || zones.get(zone)?.optedIn);
    for (const [path, type] of typesOf(machines)) {
      const lacking = real.filter((zone) => !offerings.get(type)?.has(zone));
      const worker = machines.role === "worker";
      if (lacking.length > 0) yield { path, type, lacking, fatal: !worker || lacking.length === real.length };
    }
  }
}

const imageKey = ({ image }: Hardware): string => image.id ?? image.stock.key;

export const onlineRules: readonly Rule<OnlineSubject>[] = [
  {
    id: "online/zone",
    severity: "error",
    explanation: "Which zones exist, and which need opting in, differs from one account to the next.",
    *find({ spec, cluster, facts: { zones } }) {
      if (zones instanceof Unanswered) return;
      const usable = [...zones].filter(([, zone]) => zone.usable && zone.optedIn).map(([name]) => name);
      const outlying = placedZones(spec).filter(([, name]) => kindOf(name) !== "availability");
      for (const [path, name] of [...itemsAt(["aws", "zones"], spec.aws.zones), ...outlying]) {
        const zone = zones.get(name);
        const hint = `Use ${listOf(usable.sort(), "or")}.`;
        if (!zone) yield { path, message: `This account has no zone ${name}`, hint };
        else if (!zone.optedIn) {
          const command = `aws ec2 modify-availability-zone-group --group-name ${zone.group} --opt-in-status opted-in`;
          yield { path, message: `This account has not opted in to ${name}`, hint: `Run \`${command}\`.` };
        } else if (!zone.usable) yield { path, message: `${name} is not available at present`, hint };
        else if (cluster.eks?.zones.includes(name) && EKS_BARRED_ZONES.includes(zone.id))
          yield {
            path,
            message: `In this account ${name} is ${zone.id}, where EKS runs no control plane`,
            hint: "Use another zone.",
          };
        else if (path[0] === "edges" && zone.borderGroup && zone.borderGroup !== borderGroupOf(name)) {
          const message = `The border group of ${name} is ${zone.borderGroup}, and its name implies ${borderGroupOf(name)}`;
          yield {
            path,
            message,
            hint: "The edge would get no address there. Use another zone, and report this as a bug.",
          };
        }
      }
    },
  },
  {
    id: "online/not-offered",
    severity: "error",
    explanation: "Not every zone offers every instance type.",
    *find({ cluster, facts }) {
      for (const { path, type, lacking, fatal } of offeringGaps(cluster, facts)) {
        if (fatal)
          yield { path, message: `${type} is not offered in ${listOf(lacking)}`, hint: "Use another type or zone." };
      }
    },
  },
  {
    id: "online/partly-offered",
    severity: "warning",
    explanation: "A pool can do without a type in some of its zones, but it has less to choose from there.",
    *find({ cluster, facts }) {
      for (const { path, type, lacking, fatal } of offeringGaps(cluster, facts)) {
        const hint = "See that the pool has another type for each zone.";
        if (!fatal) yield { path, message: `${type} is not offered in ${listOf(lacking)}`, hint };
      }
    },
  },
  {
    id: "online/image",
    severity: "error",
    explanation: "An image must exist in the region, be shared with the account, and suit the machine and its disk.",
    *find({ cluster, facts: { images } }) {
      if (images instanceof Unanswered) return;
      for (const machines of hardwareOf(cluster)) {
        const { image, disk, instanceTypes } = machines;
        const path = [...machines.path, "image"];
        const found = images.get(imageKey(machines));
        if (found?.state !== "available") {
          const name = image.id ?? image.stock.title;
          const hint =
            image.id && !image.given ? "Run `keelson up --update`." : "Name an image of this region and account.";
          yield { path, message: `The image ${name} is not available in ${cluster.aws.region}`, hint };
          continue;
        }
        if (found.architecture !== ec2Architecture(image.architecture)) {
          const message = `${found.id} is for ${found.architecture}, and ${instanceTypes[0]} is ${ec2Architecture(image.architecture)}`;
          yield { path, message, hint: "Use an image or instance types that match." };
        }
        if (disk.size.gibibytes < (found.rootGibibytes ?? 0)) {
          const message = `${found.id} needs a disk of ${found.rootGibibytes}Gi, and this one has ${disk.size}`;
          yield { path: [...machines.path, "disk", "size"], message, hint: `Write ${found.rootGibibytes}Gi or more.` };
        }
      }
    },
  },
  {
    id: "online/key-pair",
    severity: "error",
    explanation: "A key pair belongs to one region. A launch template accepts any name, and then starts no machine.",
    *find({ spec, facts: { keyPairs } }) {
      if (keyPairs instanceof Unanswered) return;
      for (const [at, { keyName }] of [[["aws"], spec.aws] as const, ...writtenPools(spec)]) {
        if (keyName === undefined || keyPairs.has(keyName)) continue;
        const message = `There is no key pair ${quote(keyName)} in ${spec.aws.region}`;
        yield { path: [...at, "keyName"], message, hint: "Import it there, or use sshKeys." };
      }
    },
  },
  {
    id: "online/disk-key",
    severity: "error",
    explanation:
      "Auto Scaling and Spot Fleet start machines under service-linked roles. A key of your own must name those roles in its policy or in a grant, or each machine ends the moment it starts. This holds for an account's default EBS key too.",
    *find({ cluster, facts: { diskKey: key, account } }) {
      if (key instanceof Unanswered || key === "aws-default") return;
      const path = DISK_KEY;
      const which = cluster.aws.diskKmsKey ? "The disk key" : "The account's default EBS key";
      if (key === "missing" || key.state !== "Enabled" || !key.symmetric) {
        const fault = key === "missing" ? "does not exist" : key.symmetric ? `is ${key.state}` : "is not symmetric";
        yield { path, message: `${which} ${fault}`, hint: "Set aws.diskKmsKey to an enabled, symmetric key." };
        return;
      }
      if (key.awsManaged || key.access instanceof Unanswered) return;
      for (const manager of new Set(cluster.pools.map((pool) => pool.manager))) {
        const role = `arn:${cluster.aws.partition.id}:iam::${account}:role/aws-service-role/${SERVICE_ROLES[manager]}`;
        const withheld = withheldOperations(key.access.policy, key.access.grants, role);
        if (withheld.length === 0) continue;
        yield {
          path,
          message: `${which} does not admit ${role.split("/").at(-1)}, which lacks ${listOf(withheld)}`,
          hint: `Allow those to ${role} in the policy of ${key.arn}. In a new account, first run \`aws iam create-service-linked-role --aws-service-name ${SERVICE_ROLES[manager].split("/")[0]}\`.`,
        };
      }
    },
  },
  {
    id: "online/service-role",
    severity: "warning",
    explanation:
      "A Spot Fleet works through two service-linked roles, which a new account lacks. They belong to the whole account, so Keelson does not make them.",
    *find({ cluster, facts: { missingServiceRoles: missing } }) {
      const fleet = cluster.pools.find(({ manager }) => manager === "spot-fleet");
      if (!fleet || missing instanceof Unanswered) return;
      for (const service of missing) {
        const hint = `Run \`aws iam create-service-linked-role --aws-service-name ${service}\`.`;
        yield {
          path: [...fleet.path, "manager"],
          message: `The account has no service-linked role for ${service}`,
          hint,
        };
      }
    },
  },
  {
    id: "online/policy",
    severity: "error",
    explanation: "A permissions boundary and a managed policy must exist, and be AWS's or this account's.",
    *find({ spec, facts: { missingPolicies: missing, account } }) {
      for (const [path, arn] of writtenPolicies(spec))
        if (!(missing instanceof Unanswered) && missing.includes(arn))
          yield {
            path,
            message: `The account ${account} has no policy ${arn}`,
            hint: "Check its account, path and name.",
          };
    },
  },
  {
    id: "online/unanswered",
    severity: "warning",
    explanation: "A look-up was refused or failed, so the rules that rest on it did not run.",
    *find({ facts }) {
      const { diskKey } = facts;
      const answers: [string, Path, unknown][] = [
        ["zones", ["aws", "zones"], facts.zones],
        ["instance types", ["aws", "region"], facts.offerings],
        ["images", ["aws", "region"], facts.images],
        ["service-linked roles", ["pools"], facts.missingServiceRoles],
        ["the VPC", ["aws", "vpc"], facts.vpc],
        ["policies", ["aws"], facts.missingPolicies],
        ["key pairs", ["aws", "keyName"], facts.keyPairs],
        ["the disk key", DISK_KEY, typeof diskKey === "object" && "access" in diskKey ? diskKey.access : diskKey],
      ];
      for (const [what, path, answer] of answers) {
        if (!(answer instanceof Unanswered)) continue;
        yield {
          path,
          message: `Could not check ${what}: ${answer.reason}`,
          hint: "Use credentials that may read them.",
        };
      }
    },
  },
];
