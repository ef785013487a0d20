import { type Architecture, ec2Architecture } from "./instance-types.js";

/** An image that its makers keep up to date. */
export interface StockImage {
  /** Its key in the lock file. */
  readonly key: string;
  /** Its name in the module. */
  readonly name: string;
  readonly title: string;
  /** The size of its snapshot. */
  readonly gibibytes: number;
  /** The public SSM parameter that names the current one, or how to find the newest. */
  readonly source: { readonly parameter: string } | { readonly owner: string; readonly pattern: string };
}

export function ubuntu(architecture: Architecture): StockImage {
  return {
    key: architecture,
    name: `ubuntu-${architecture}`,
    title: `Ubuntu 24.04 for ${architecture}`,
    gibibytes: 8,
    source: {
      parameter: `/aws/service/canonical/ubuntu/server/24.04/stable/current/${architecture}/hvm/ebs-gp3/ami-id`,
    },
  };
}

/** EKS's build of Amazon Linux 2023. */
export function eksImage(series: string, architecture: Architecture, variant: "standard" | "nvidia"): StockImage {
  const path = `${series}/amazon-linux-2023/${ec2Architecture(architecture)}/${variant}`;
  return {
    key: `eks-${series}-${variant}-${architecture}`,
    name: `eks-${variant}-${architecture}`,
    title: `AL2023 for EKS ${series} on ${architecture}${variant === "nvidia" ? " with NVIDIA's drivers" : ""}`,
    gibibytes: 20,
    source: { parameter: `/aws/service/eks/optimized-ami/${path}/recommended/image_id` },
  };
}

/** It needs a subscription in AWS Marketplace, whose account owns it. */
export const HAPROXY_ENTERPRISE: StockImage = {
  key: "haproxy-enterprise-3.0",
  name: "haproxy-enterprise",
  title: "HAProxy Enterprise 3.0",
  gibibytes: 8,
  source: { owner: "679593333241", pattern: "hapee-ubuntu-noble-amd64-hvm-3.0r1-*" },
};
