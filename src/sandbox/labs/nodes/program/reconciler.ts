import { reconcileUntilStopped } from "../../shared/program/reconciler.js";
import { repeatUntilStopped } from "../../shared/program/repeat.js";
import { initialState } from "../../shared/program/state.js";
import { writeAdaptation } from "./adaptation.js";
import { adminApi } from "./admin-api.js";
import { recordedCgroups } from "./cgroups.js";
import { Controllers } from "./controllers.js";
import { CsrApprover } from "./csr-approver.js";
import { serveDns } from "./dns.js";
import { Firewall } from "./firewall.js";
import { ApiLoadBalancers } from "./load-balancer.js";
import { NodeMachine } from "./machine.js";
import { PodIdentityWebhook } from "./pod-identity-webhook.js";
import { claimRouterRange, routeSecondaryAddresses } from "./routes.js";
import type { NodeSettings } from "./settings.js";
import { WebServers } from "./web.js";

const INTERVAL_MS = 1000;

/** Stands in for EC2, the VPC and the controllers that the cluster lacks, until the lab stops. */
export async function runReconciler(): Promise<void> {
  const state = initialState<NodeSettings>();
  const cgroups = await recordedCgroups(".");
  if (!cgroups) return;
  await writeAdaptation(state.settings);
  const firewall = new Firewall(state);
  await claimRouterRange();
  serveDns(state);
  const web = new WebServers(state);
  const loadBalancers = new ApiLoadBalancers(state);

  for (const standIn of [new Controllers(state, firewall), new CsrApprover(state), new PodIdentityWebhook(state)])
    void repeatUntilStopped(async () => {
      const api = adminApi(state.view);
      if (api) await standIn.reconcile(api);
    }, INTERVAL_MS);
  await reconcileUntilStopped(state, {
    intervalMs: INTERVAL_MS,
    beforeMachines() {
      firewall.update();
      web.listen();
      loadBalancers.updateTargets();
    },
    powerOn: (instance) => NodeMachine.powerOn(instance, state.settings, cgroups),
    afterMachines: () => routeSecondaryAddresses(state.view.instances),
  });
}
