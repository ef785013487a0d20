import * as z from "zod/mini";
import { cidr, filledList, key, keyedBy, lowerCase, matching, oneOrList, option, text, word } from "./values.js";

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

export const policyArn = matching(
  /^arn:aws[a-z-]*:iam::(aws|\d{12}):policy\/([\w+=,.@-]+\/)*[\w+=,.@-]+$/,
  "the ARN of a managed policy",
  "Write all of it, such as arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess.",
);

export const idOf = (prefix: string, what: string) =>
  matching(
    new RegExp(`^${prefix}-([0-9a-f]{8}|[0-9a-f]{17})$`),
    `the id of ${what}`,
    `Write ${prefix}- and 8 or 17 hexadecimal digits.`,
  );

const subnets = z.strictObject({
  private: option(idOf("subnet", "a subnet"), "For the control plane, and for pools without public addresses."),
  public: option(idOf("subnet", "a subnet"), "For edges, kubeadm's public API, and pools with public addresses."),
});

const vpc = z.strictObject({
  id: key(idOf("vpc", "a VPC"), "The VPC's id."),
  subnets: key(keyedBy(matching(/^[a-z][a-z0-9-]*$/, "a zone", "Write one such as eu-north-1a."), subnets), "By zone."),
});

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
  vpc: option(vpc, "A VPC that exists, whose range `network.nodes` then states. Default: one of the cluster's own."),
  permissionsBoundary: option(policyArn, "The ARN of a policy that bounds every role that Keelson makes."),
  extraTofu: option(oneOrList(text), "Your own `.tf` files, or folders of them, to put beside the generated ones."),
});
