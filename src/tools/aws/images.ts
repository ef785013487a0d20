import { DescribeImagesCommand, EC2Client } from "@aws-sdk/client-ec2";
import type { StockImage } from "../../catalog/images.js";
import { compareText } from "../../words.js";
import type { AwsAccess } from "./client.js";
import { Parameters } from "./parameters.js";

/** The id that a stock image has today. Nothing when the region lacks it. */
export async function currentImage(access: AwsAccess, { source }: StockImage): Promise<string | undefined> {
  if ("parameter" in source) return new Parameters(access).get(source.parameter);
  const query = { Owners: [source.owner], Filters: [{ Name: "name", Values: [source.pattern] }] };
  const { Images = [] } = await new EC2Client(access).send(new DescribeImagesCommand(query));
  return Images.toSorted((a, b) => compareText(b.CreationDate ?? "", a.CreationDate ?? ""))[0]?.ImageId;
}
