import { type AwsCluster, hardwareOf } from "../../../cluster/model.js";
import { AGENT_FOLDER } from "../../../cluster/names.js";
import type { AwsLock } from "../../../config/lock.js";
import { KeelsonError } from "../../../errors.js";
import { Eks } from "../../../tools/aws/eks.js";
import { currentImage } from "../../../tools/aws/images.js";
import { agentBundle } from "../../../tools/bundles.js";
import type { AwsSession } from "../context.js";

type Pins = Pick<AwsLock, "images" | "eksAddons" | "edgeAgent">;

/** Pins what only the account, or this Keelson, can say. `update` pins it all anew. */
export async function pinLookups(
  session: AwsSession,
  cluster: AwsCluster,
  update: boolean,
): Promise<{ pins: Pins; notes: string[] }> {
  const notes: string[] = [];
  const [images, eksAddons, edgeAgent] = await Promise.all([
    pinImages(session, cluster, update, notes),
    pinAddons(session, cluster, update),
    pinAgent(session, cluster, update),
  ]);
  return { pins: { images, eksAddons, edgeAgent }, notes };
}

async function pinImages(
  { aws }: AwsSession,
  cluster: AwsCluster,
  update: boolean,
  notes: string[],
): Promise<Pins["images"]> {
  const images: Pins["images"] = {};
  for (const { image, path } of hardwareOf(cluster)) {
    const { stock, given, id: pinned } = image;
    if (given || images[stock.key]) continue;
    const id = pinned && !update ? pinned : await currentImage(aws, stock);
    if (!id) {
      const hint = `Name an \`image\` for ${path.join(".")}${cluster.eks ? ", or choose a version that EKS offers" : ""}.`;
      throw new KeelsonError(`${aws.region} has no image of ${stock.title}`, hint);
    }
    images[stock.key] = id;
    if (id !== pinned) notes.push(`${stock.title} is pinned to ${id}.`);
  }
  return images;
}

async function pinAddons(
  { aws }: AwsSession,
  { name, version, eks }: AwsCluster,
  update: boolean,
): Promise<Pins["eksAddons"]> {
  if (!eks) return undefined;
  const pins = eks.addons.map(async (addon) => {
    const pinned =
      ((addon.given || !update) && addon.version) ||
      (await new Eks(aws, name).defaultVersion(addon.name, version.series));
    if (pinned) return [addon.name, pinned];
    const hint = `\`aws eks describe-addon-versions --kubernetes-version ${version.series}\` lists what it has.`;
    throw new KeelsonError(`EKS has no add-on ${addon.name} for Kubernetes ${version.series}`, hint);
  });
  return Object.fromEntries(await Promise.all(pins));
}

/** An older Keelson's agent stays for as long as the bucket has it. */
async function pinAgent(
  session: AwsSession,
  { edges, edgeAgent }: AwsCluster,
  update: boolean,
): Promise<string | undefined> {
  if (edges.length === 0) return undefined;
  const stays = !update && edgeAgent && (await session.bucket.keys()).includes(AGENT_FOLDER + edgeAgent);
  return stays ? edgeAgent : (await agentBundle()).digest;
}
