import boot from "./scripts/boot.sh?raw";
import common from "./scripts/common.sh?raw";
import controlPlane from "./scripts/control-plane.sh?raw";
import forgetLost from "./scripts/forget-lost.sh?raw";
import install from "./scripts/install.sh?raw";
import publishService from "./scripts/keelson-publish.service?raw";
import publishTimer from "./scripts/keelson-publish.timer?raw";
import publish from "./scripts/publish.sh?raw";
import worker from "./scripts/worker.sh?raw";

/** For each role, its files by their path on the node. */
export type BootScripts = Readonly<Record<"control-plane" | "worker", Readonly<Record<string, string>>>>;

export const ENTRY_POINT = "/opt/keelson/boot.sh";

const everyNode = { [ENTRY_POINT]: boot, "/opt/keelson/common.sh": common, "/opt/keelson/install.sh": install };

/**
 * A lock file pins one of these, so that a newer Keelson gives an unchanged cluster the same user data. Once released,
 * a revision never changes: copy its scripts, add a revision, and raise `BOOT_REVISION`.
 */
export const REVISIONS: ReadonlyMap<number, BootScripts> = new Map([
  [
    1,
    {
      worker: { ...everyNode, "/opt/keelson/worker.sh": worker },
      "control-plane": {
        ...everyNode,
        "/opt/keelson/control-plane.sh": controlPlane,
        "/opt/keelson/forget-lost.sh": forgetLost,
        "/opt/keelson/publish.sh": publish,
        "/etc/systemd/system/keelson-publish.service": publishService,
        "/etc/systemd/system/keelson-publish.timer": publishTimer,
      },
    },
  ],
]);
