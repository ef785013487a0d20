/** The supervisor of a sandbox's libvirtd, bundled by itself. */
import { CONFINED } from "../labs/shared/confinement.js";
import { superviseNamespaces } from "../labs/shared/supervise.js";
import script from "./libvirtd.sh?raw";

const unshare = ["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
await superviseNamespaces([...unshare, ...CONFINED, "bash", "-c", script], {});
process.exit();
