import type { ContentRule } from "../content.js";
import { acceleratorRule } from "./accelerators.js";
import { addressesRule } from "./addresses.js";
import { autoscalerRule, zonalVolumeRule } from "./autoscaler.js";
import { budgetRule } from "./budgets.js";
import { classRule } from "./classes.js";
import { podAffinityRule } from "./pod-affinity.js";
import { selectionRule } from "./selection.js";
import { devicePluginRule, sizeRule } from "./size.js";
import { spotRule } from "./spot.js";
import { replicasRule, rolloutRule } from "./spread.js";

export const schedulingRules: readonly ContentRule[] = [
  selectionRule,
  classRule,
  sizeRule,
  devicePluginRule,
  replicasRule,
  rolloutRule,
  podAffinityRule,
  addressesRule,
  budgetRule,
  spotRule,
  autoscalerRule,
  zonalVolumeRule,
  acceleratorRule,
];
