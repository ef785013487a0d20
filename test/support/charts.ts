import { Parameters } from "../../src/tools/aws/parameters.js";
import { credentialsOf, KubernetesApi } from "../../src/tools/kubernetes.js";
import { folderWith } from "./project.js";
import { writeStandInCharts } from "./stand-in-charts.js";

export { HELLO } from "./stand-in-charts.js";

export const standInCharts = () => writeStandInCharts(folderWith());

/** The API of the example's cluster in a sandbox. */
export async function apiOf({ world }) {
  const kubeconfig = await new Parameters({ ...world.aws, region: "eu-north-1" }).get(
    "/keelson/spot-lab/control-plane/admin.conf",
  );
  return new KubernetesApi({
    address: world.reach(),
    serverName: "kubernetes",
    credentials: credentialsOf(kubeconfig),
  });
}
