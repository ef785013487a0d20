import { DescribeImagesCommand, EC2Client } from "@aws-sdk/client-ec2";
import type { StockImage } from "../../catalog/images.js";
import { compareText } from "../../words.js";
import { type AwsAccess, clientFor } from "./client.js";
import { Parameters } from "./parameters.js";

/** A stock image's current AMI id, or undefined when the region does not have the image. */
export async function currentImage(access: AwsAccess, { source }: StockImage): Promise<string | undefined> {
  if ("parameter" in source) return new Parameters(access).get(source.parameter);
  const query = { Owners: [source.owner], Filters: [{ Name: "name", Values: [source.pattern] }] };
  const { Images = [] } = await clientFor(EC2Client, access).send(new DescribeImagesCommand(query));
  return Images.toSorted((a, b) => compareText(b.CreationDate ?? "", a.CreationDate ?? ""))[0]?.ImageId;
}
