import * as logs from "@aws-sdk/client-cloudwatch-logs";
import * as eks from "@aws-sdk/client-eks";
import { DescribeKeyCommand, KMSClient } from "@aws-sdk/client-kms";
import { paginateGetResources, ResourceGroupsTaggingAPIClient } from "@aws-sdk/client-resource-groups-tagging-api";
import { TAG } from "../../../cluster/names.js";
import { collect, unless } from "../client.js";
import type { Found, Search } from "./found.js";

export async function findEks(search: Search): Promise<Found[]> {
  return (await Promise.all([findCluster(search), findKeys(search), findLogGroup(search)])).flat();
}

async function findCluster(search: Search): Promise<Found[]> {
  const client = new eks.EKSClient(search.access);
  const clusterName = search.cluster;
  const ask = <T>(request: Promise<T>): Promise<T | undefined> => unless(request, "ResourceNotFoundException");
  const cluster = (await ask(client.send(new eks.DescribeClusterCommand({ name: clusterName }))))?.cluster;
  if (!cluster) return [];
  // One of this name stands in the way whoever made it.
  const found = search.owned("aws_eks_cluster", clusterName, { ...cluster.tags, [TAG.cluster]: clusterName });
  if (cluster.status !== "ACTIVE" && cluster.status !== "UPDATING") return found;

  for (const principalArn of await collect(
    eks.paginateListAccessEntries({ client }, { clusterName }),
    (page) => page.accessEntries,
  )) {
    const entry = await ask(client.send(new eks.DescribeAccessEntryCommand({ clusterName, principalArn })));
    found.push(...search.owned("aws_eks_access_entry", `${clusterName}:${principalArn}`, entry?.accessEntry?.tags));
  }
  const pages = eks.paginateListPodIdentityAssociations({ client }, { clusterName });
  for (const { associationId } of await collect(pages, (page) => page.associations)) {
    const one = await ask(client.send(new eks.DescribePodIdentityAssociationCommand({ clusterName, associationId })));
    const owned = search.owned(
      "aws_eks_pod_identity_association",
      `${clusterName},${associationId}`,
      one?.association?.tags,
    );
    found.push(...owned.map((association): Found => ({ ...association, derived: true })));
  }
  return found;
}

/** KMS cannot list keys by tag. A deleted key stays for a week, and costs nothing. */
async function findKeys(search: Search): Promise<Found[]> {
  const query = { ResourceTypeFilters: ["kms"], TagFilters: [{ Key: TAG.cluster, Values: [search.cluster] }] };
  const pages = paginateGetResources({ client: new ResourceGroupsTaggingAPIClient(search.access) }, query);
  const kms = new KMSClient(search.access);
  const found = (await collect(pages, (page) => page.ResourceTagMappingList)).map(
    async ({ ResourceARN: KeyId, Tags }) => {
      const key = (await unless(kms.send(new DescribeKeyCommand({ KeyId })), "NotFoundException"))?.KeyMetadata;
      return key && key.KeyState !== "PendingDeletion" ? search.tagged("aws_kms_key", key.KeyId, Tags) : [];
    },
  );
  return (await Promise.all(found)).flat();
}

async function findLogGroup(search: Search): Promise<Found[]> {
  const client = new logs.CloudWatchLogsClient(search.access);
  const name = search.names.eksLogGroup;
  const { logGroups = [] } = await client.send(new logs.DescribeLogGroupsCommand({ logGroupNamePrefix: name }));
  const resourceArn = logGroups.find(({ logGroupName }) => logGroupName === name)?.arn?.replace(/:\*$/, "");
  if (!resourceArn) return [];
  const { tags } = await client.send(new logs.ListTagsForResourceCommand({ resourceArn }));
  return search.owned("aws_cloudwatch_log_group", name, tags);
}
