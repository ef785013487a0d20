import { ubuntuParameter } from "../../catalog/images.js";
import { type Cluster, type Disk, type Image, machinesOf } from "../../cluster/model.js";
import { sortedEntries } from "../../words.js";
import { block, type Computed, call, type Declaration, identifier, ref, template } from "../hcl/syntax.js";
import { data } from "./declare.js";

function imageName({ given, id = "", architecture }: Image): string {
  return given ? identifier(id) : identifier("ubuntu", architecture);
}

export function imageAttribute(image: Image, attribute: "id" | "root_device_name"): Computed {
  return ref(`data.aws_ami.${imageName(image)}.${attribute}`);
}

export function compressedUserData(path: string): Computed {
  return call("base64gzip", call("file", template(ref("path.module"), `/${path}`)));
}

/** IMDSv2 alone. With one hop, no pod outside the host's network can get the machine's credentials. */
export const METADATA_OPTIONS = { http_endpoint: "enabled", http_tokens: "required", http_put_response_hop_limit: 1 };

interface Volume {
  readonly volume_size: number;
  readonly volume_type: string;
  readonly iops: number | undefined;
  readonly throughput: number | undefined;
  readonly kms_key_id: Computed | undefined;
}

export function volume({ aws }: Cluster, disk: Disk): Volume {
  return {
    volume_size: disk.size.gibibytes,
    volume_type: disk.type,
    iops: disk.iops,
    throughput: disk.throughput,
    kms_key_id: aws.diskKmsKey ? ref("data.aws_kms_key.disks.arn") : undefined,
  };
}

/** The images and the disk key. */
export function lookups(cluster: Cluster): Declaration[] {
  const images = Object.fromEntries(machinesOf(cluster).map(({ image }) => [imageName(image), image]));
  const { diskKmsKey } = cluster.aws;
  const note = "EC2 reports a key by its ARN. Any other spelling would look like a change, and replace machines.";
  return [
    ...sortedEntries(images).flatMap(([name, image]) => lookUpImage(name, image)),
    ...(diskKmsKey ? [data("aws_kms_key", "disks", { key_id: diskKmsKey }, note)] : []),
  ];
}

function lookUpImage(name: string, image: Image): Declaration[] {
  const current = data("aws_ssm_parameter", name, { name: ubuntuParameter(image.architecture) });
  return [
    ...(image.id ? [] : [current]),
    data("aws_ami", name, {
      include_deprecated: true,
      filter: block({ name: "image-id", values: [image.id ?? current.get("insecure_value")] }),
    }),
  ];
}
