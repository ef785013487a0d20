import { TAGS } from "../catalog/aws-limits.js";
import { AUTOSCALER_LABEL_TAG, AUTOSCALER_TAINT_TAG } from "../cluster/machines.js";
import type { AwsCluster } from "../cluster/model.js";
import type { Path } from "../config/diagnostic.js";
import type { AwsSpec } from "../config/schema/cluster.js";
import { quote } from "../words.js";
import { itemsAt, type Rule, writtenPools } from "./rule.js";

const PATH: Path = ["aws", "tags"];
/** What IAM and the load balancer API admit. EC2 admits more, but the same tags go on everything. */
const BARRED = /[^\p{L}\p{Z}\p{N}_.:/=+@-]/u;
/** The owner and the address, which are added as the resources are rendered. */
const RENDERED_TAGS = 2;

function tagsOf(spec: AwsSpec): { path: Path; key: string; value: string }[] {
  return Object.entries(spec.aws.tags ?? {}).map(([key, value]) => ({ path: [...PATH, key], key, value }));
}

/** How many tags a resource has with these of its own. */
function total({ aws }: AwsCluster, ...own: object[]): number {
  return Object.keys(Object.assign({}, aws.tags, ...own)).length + RENDERED_TAGS;
}

export const tagRules: readonly Rule[] = [
  {
    id: "tags/text",
    severity: "error",
    explanation:
      "Tags go on every resource, so they must suit the strictest service. IAM admits only letters, digits, spaces and `_.:/=+-@`, and does not tell keys apart by case. A key has 1 to 127 characters, a value up to 256.",
    *find({ spec }) {
      const seen = new Map<string, string>();
      for (const { path, key, value } of tagsOf(spec)) {
        const parts = [
          { part: "key", text: key, longest: TAGS.keyLength, atKey: true },
          { part: "value", text: value, longest: TAGS.valueLength, atKey: false },
        ];
        for (const { part, text, longest, atKey } of parts) {
          const barred = BARRED.exec(text)?.[0];
          const fault = (message: string, hint: string) => ({
            path,
            atKey,
            message: `This tag's ${part} ${message}`,
            hint,
          });
          if (barred)
            yield fault(`holds ${quote(barred)}, which IAM refuses`, "Use letters, digits, spaces and _.:/=+-@");
          else if (text !== text.normalize()) yield fault("is not in Unicode's composed form", "Type it again.");
          if ([...text].length > longest) yield fault(`has ${[...text].length} characters`, `Use at most ${longest}.`);
        }
        if (key.trim() === "") yield { path, atKey: true, message: "This tag has no key", hint: "Give it one." };
        const twin = seen.get(key.toLowerCase());
        if (twin !== undefined) {
          yield {
            path,
            atKey: true,
            message: `To IAM, ${quote(key)} and ${quote(twin)} are one key`,
            hint: "Keep one.",
          };
        }
        seen.set(key.toLowerCase(), key);
      }
    },
  },
  {
    id: "tags/reserved",
    severity: "error",
    explanation:
      "AWS keeps `aws:` for itself. Keelson finds what it made by its `keelson/` tags, and Kubernetes' controllers by `kubernetes.io/cluster/`.",
    *find({ spec }) {
      for (const { path, key } of tagsOf(spec)) {
        const prefix = /^(aws:|keelson\/|kubernetes\.io\/cluster\/)/i.exec(key)?.[0];
        if (prefix)
          yield { path, atKey: true, message: `Tags that start with ${prefix} are reserved`, hint: "Rename it." };
      }
    },
  },
  {
    id: "tags/name",
    severity: "warning",
    explanation: "Keelson gives machines and networks a Name tag each, which wins over the common one.",
    *find({ spec }) {
      if (spec.aws.tags?.Name === undefined) return;
      const message = "Machines and networks keep their own Name tag";
      yield { path: [...PATH, "Name"], atKey: true, message, hint: "Use another key, such as Project." };
    },
  },
  {
    id: "tags/count",
    severity: "error",
    explanation:
      "A resource takes 50 tags, Keelson's own included. The group of a `{min, max}` pool also has one for each label and taint, from which the autoscaler learns what a new node would be like.",
    *find({ cluster }) {
      const { controlPlane, pools } = cluster;
      const most = total(cluster, controlPlane?.tags ?? pools[0]?.tags ?? {}, controlPlane?.members[0]?.tags ?? {});
      if (most > TAGS.count) {
        const message = `With Keelson's own, a machine would have ${most} tags, and AWS allows ${TAGS.count}`;
        yield { path: PATH, message, hint: `Remove ${most - TAGS.count}.` };
        return;
      }
      for (const pool of pools) {
        const count = total(cluster, pool.tags, pool.autoscalerTags);
        if (count <= TAGS.count) continue;
        const message = `With those for the autoscaler, this pool would have ${count} tags, and AWS allows ${TAGS.count}`;
        yield { path: [...pool.path, "count"], message, hint: `Remove ${count - TAGS.count} tags, labels or taints.` };
      }
    },
  },
  {
    id: "tags/autoscaler-key",
    severity: "error",
    explanation: "In a `{min, max}` pool each label and taint becomes a tag's key, behind a prefix of 46 characters.",
    *find({ spec }) {
      for (const [at, { count, labels, taints }] of writtenPools(spec)) {
        if (typeof count !== "object") continue;
        const keys = [
          ...Object.keys(labels ?? {}).map((key) => [[...at, "labels", key], AUTOSCALER_LABEL_TAG + key] as const),
          ...itemsAt([...at, "taints"], taints).map(([path, { key }]) => [path, AUTOSCALER_TAINT_TAG + key] as const),
        ];
        for (const [path, tag] of keys) {
          const excess = tag.length - TAGS.keyLength;
          if (excess <= 0) continue;
          const message = "This key is too long for the tag that tells the autoscaler about it";
          yield {
            path,
            atKey: true,
            message,
            hint: `Shorten it by ${excess} characters, or give the pool a fixed count.`,
          };
        }
      }
    },
  },
];
