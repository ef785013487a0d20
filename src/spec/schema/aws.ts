import * as z from "zod/mini";
import { cidr, filledList, key, lowerCase, matching, option, text, word } from "./values.js";

export const region = lowerCase(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, "an AWS region", "Write one such as eu-north-1.");

export const zone = lowerCase(/^[a-z][a-z0-9]*(-[a-z0-9]+)+$/, "a zone", "Write its whole name, such as eu-north-1a.");

export const instanceType = lowerCase(
  /^[a-z][a-z0-9-]*\.[a-z0-9-]+$/,
  "an instance type",
  "Write one family and size, such as m6i.large.",
);

export const imageId = matching(
  /^ami-([0-9a-f]{8}|[0-9a-f]{17})$/,
  "an AMI id",
  "Write ami- and 8 or 17 hexadecimal digits.",
);

export const keyName = matching(
  /^[ -~]{1,255}$/,
  "the name of a key pair",
  "Write the name that EC2 lists: up to 255 ASCII characters.",
);

const kmsKey = matching(
  /^(arn:aws[a-z-]*:kms:[a-z0-9-]+:\d{12}:(key\/[\w-]+|alias\/[\w/-]+)|alias\/[\w/-]+|[0-9a-f-]{36}|mrk-[0-9a-f]{32})$/,
  "a KMS key",
  "Write the key's ARN, its id, or alias/<name>.",
);

export const aws = z.strictObject({
  region: key(region, "The region."),
  zones: key(filledList(zone), "Availability zones; EKS needs two. Each gets a private and a public subnet."),
  nat: option(
    word("single", "per-zone", "none"),
    "How private subnets reach the internet. With `none`, every machine needs a public address. Default: `single`.",
  ),
  tags: option(z.record(z.string(), text), "Tags for every resource."),
  keyName: option(keyName, "An EC2 key pair for every node. Default: none."),
  sshKeys: option(z.array(text), "Public SSH keys for the default user of every node."),
  sshCidrs: option(z.array(cidr), "Who may reach port 22. Default: nobody; Session Manager gives a shell."),
  diskKmsKey: option(kmsKey, "The key that encrypts disks: an ARN, id or alias. Default: the account's EBS key."),
});
