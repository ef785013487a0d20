import * as z from "zod/mini";
import { quote } from "../../words.js";
import { Invalid } from "../problems.js";
import { imageId, instanceType } from "./aws.js";
import { disk, POST_BOOT, postBoot } from "./machine.js";
import { guest } from "./talos.js";
import { address, flag, option, scalar } from "./values.js";

const COUNTS = [1, 3, 5] as const;
type Count = (typeof COUNTS)[number];

const count = scalar<Count, Count>(
  "1, 3 or 5",
  { type: "integer", enum: COUNTS },
  (spelling) =>
    COUNTS.find((allowed) => allowed === Number(spelling)) ??
    new Invalid(
      `A control plane has 1, 3 or 5 machines, not ${quote(spelling)}`,
      "etcd needs a majority: write 1, or 3 to survive the loss of one machine, or 5 to survive two.",
    ),
);

export const controlPlane = z.strictObject({
  count: option(count, "How many machines. Default: 1."),
  instanceType: option(instanceType, "Their instance type. Default: `t3.medium`."),
  image: option(imageId, "An AMI based on Ubuntu or Debian. Default: Ubuntu 24.04 for the type's architecture."),
  disk: option(disk, "The root disk, which holds etcd."),
  schedulable: option(flag, "Whether they take workloads. Default: only when there are no pools."),
  postBoot: option(postBoot, POST_BOOT),
  ...guest,
  vip: option(address, "On Talos: the API's address, which one of them holds. Default: the ninth of `network.nodes`."),
});
