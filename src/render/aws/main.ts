import { AWS_PROVIDER, OPENTOFU } from "../../catalog/opentofu.js";
import { REGIONS } from "../../catalog/regions.js";
import type { AwsCluster } from "../../cluster/model.js";
import { TAG } from "../../cluster/names.js";
import { block, type Declaration, noted, ref } from "../../format/hcl/syntax.js";

export const CLUSTER_TAGS = ref("local.tags");
export const OWNER_VARIABLE = "owner";
export const OWNER = ref(`var.${OWNER_VARIABLE}`);
export const DIRECTORY_VARIABLE = "cluster_folder";

/** The pauses double, so these attempts span a few minutes after a server error, and much longer when throttled. */
const PROVIDER_ATTEMPTS = 12;

const FOLDER: Declaration = {
  type: "variable",
  labels: [DIRECTORY_VARIABLE],
  body: { description: "The folder of the cluster file, for your own files.", type: ref("string"), default: "." },
};

/** Declares the provider and the settings that all resources share. Alone, these form a valid, empty module. */
export function main({ aws }: AwsCluster): Declaration[] {
  const { source, version } = AWS_PROVIDER;
  return [
    {
      type: "terraform",
      labels: [],
      body: {
        required_version: `>= ${OPENTOFU.oldest}, < ${OPENTOFU.below}`,
        required_providers: block({ aws: { source, version } }),
      },
    },
    {
      type: "variable",
      labels: [OWNER_VARIABLE],
      body: {
        description: "Tells these resources from those of a cluster of the same name that another state manages.",
        type: ref("string"),
        default: "opentofu",
      },
    },
    ...(aws.extraTofu.some(({ text }) => text.includes(DIRECTORY_VARIABLE)) ? [FOLDER] : []),
    { type: "locals", labels: [], body: { tags: { ...aws.tags, [TAG.owner]: OWNER } } },
    {
      type: "provider",
      labels: ["aws"],
      body: {
        region: aws.region,
        skip_region_validation: REGIONS.includes(aws.region)
          ? undefined
          : noted("This region may be newer than the provider.", true),
        max_retries: noted(
          "The provider retries in silence when EC2 has no capacity. Its default of 25 attempts takes most of an hour.",
          PROVIDER_ATTEMPTS,
        ),
        default_tags: block({ tags: CLUSTER_TAGS }),
      },
    },
  ];
}
