import type { Architecture } from "./instance-types.js";

/** The size of the snapshot behind Ubuntu's server images. */
export const UBUNTU_SNAPSHOT_GIB = 8;

/** The public SSM parameter in which Canonical names its current Ubuntu 24.04 image. */
export function ubuntuParameter(architecture: Architecture): string {
  return `/aws/service/canonical/ubuntu/server/24.04/stable/current/${architecture}/hvm/ebs-gp3/ami-id`;
}
