/** Switches a webhook off. The list is merged by name, so an upgrade keeps it, and a dry run sees no difference. */
export const NEVER = { name: "keelson/sandbox-runs-no-pod", expression: "false" };

/** The one webhook configuration that stays on, because the node lab serves it. */
export const LAB_WEBHOOK = "keelson-lab-pod-identity";
