import { EDITIONS, NODE_ARCHIVES } from "../../catalog/edge.js";
import type { AwsCluster, Edge, EdgeSide } from "../../cluster/model.js";
import { AGENT_FOLDER } from "../../cluster/names.js";
import { cloudConfig } from "./cloud-config.js";
import { revisionOf, UNITS } from "./revisions.js";

export const edgeUserDataPath = ({ name }: Edge, { side }: EdgeSide): string => `boot/edge-${name}.${side}.yaml`;

/** Returns the S3 key of an edge instance's configuration. */
export function configurationKey({ names }: AwsCluster, { name }: Edge, { side }: EdgeSide): string {
  return `${names.edgeFolder(name)}${side}.json`;
}

/** The user data must not depend on the edge's ports or addresses, because new user data replaces the instance. */
export function edgeUserData(cluster: AwsCluster, edge: Edge, side: EdgeSide): string {
  const { region, partition } = cluster.aws;
  const { proxy, vrrp } = EDITIONS[edge.edition];
  const node = NODE_ARCHIVES[edge.image.architecture];
  const [start, , end] = cluster.names.bucket("", region);
  const revision = revisionOf(cluster);
  return cloudConfig(cluster, edge, {
    environment: {
      REGION: region,
      S3_URL: `https://s3.${region}.${partition.domain}`,
      BUCKET_START: start,
      BUCKET_END: end,
      AGENT_FOLDER,
      CONFIGURATION_KEY: configurationKey(cluster, edge, side),
      NODE_URL: node.url,
      NODE_SHA256: node.sha256,
      EDGE_CONFIGURATION: "/opt/keelson/edge.json",
      EDGE_STATE: "/var/lib/keelson-edge",
      PROXY_PACKAGE: proxy.package,
      PROXY_PROGRAM: proxy.program,
      PROXY_CONFIG: proxy.config,
      PROXY_UNIT: proxy.unit,
      PROXY_USER: proxy.user,
      VRRP_PACKAGE: vrrp.package,
      VRRP_CONFIG: vrrp.config,
      VRRP_UNIT: vrrp.unit,
    },
    scripts: {
      ...revision.edge,
      ...Object.fromEntries(
        [proxy, vrrp].map(({ unit }) => [`${UNITS}/${unit}.service.d/keelson.conf`, revision.supervised]),
      ),
    },
    command: ["systemctl", "enable", "--now", "--no-block", "keelson-edge-setup.service"],
  });
}
