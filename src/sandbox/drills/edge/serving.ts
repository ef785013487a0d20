import type { RawService } from "../../../agent/settings.js";
import { listOf } from "../../../words.js";
import { ensure } from "../drill.js";
import type { EdgeHarness } from "./harness.js";
import { NAMESPACE, SERVICES, Workload } from "./workload.js";

/**
 * Checks that traffic follows a Service's endpoints, and that a second Service on the same port gets an Event and
 * disrupts nothing.
 */
export async function serveTraffic(harness: EdgeHarness): Promise<string> {
  const { api, edge, pair } = harness;
  const workload = await Workload.publish(harness);
  const { ports, backends, name } = workload;
  const probes = await Promise.all(ports.map(({ protocol, port }) => harness.probe(protocol, port)));

  const wanted = (await pair.state()).floating?.ip;
  await harness.until(`the status of the Service to have ${wanted}`, async () => {
    const service = await api.get<RawService>(`${SERVICES}/${name}`);
    return service?.status?.loadBalancer?.ingress?.[0]?.ip === wanted || undefined;
  });

  const conflicting = `${name}-rival`;
  await workload.createService(conflicting, ports);
  const uid = (await api.get<RawService>(`${SERVICES}/${conflicting}`))?.metadata.uid;
  await harness.until("an Event on a Service whose port is taken", async () => {
    const events = await api.list(`/api/v1/namespaces/${NAMESPACE}/events`, {
      fieldSelector: `involvedObject.uid=${uid},reason=PortTaken`,
    });
    return events[0];
  });

  // Each backend serves alone in turn, so that the UDP flow has to move, whichever backend it began on.
  for (const backend of backends) {
    await workload.serveFrom([backend]);
    for (const probe of probes) await harness.answered(probe, [backend]);
  }
  for (const probe of probes)
    ensure((await probe.after(100)).sinceAnswerMs < 500, `${edge.name} has stopped answering`);
  const protocols = listOf(ports.map(({ protocol }) => protocol.toUpperCase()));
  return `${protocols} reached ${backends.length > 0 ? "each backend in turn" : "a pod"}`;
}
