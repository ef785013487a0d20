/** The entry point of the node lab's bundle. */
import { runRole } from "../../shared/program/entry.js";
import { runReconciler } from "./reconciler.js";
import { runSupervisor } from "./supervisor.js";

process.umask(0o022);
await runRole({ supervisor: (args) => runSupervisor(args.includes("--scoped")), reconciler: runReconciler });
