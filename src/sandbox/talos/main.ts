/** The entry point of the bundle that supervises a sandbox's libvirtd. The script takes the place of a reconciler. */
import { runRole } from "../labs/shared/program/entry.js";
import { supervise } from "../labs/shared/program/supervisor.js";
import script from "./libvirtd.sh?raw";

await runRole({ supervisor: () => supervise(["bash", "-c", script]) });
