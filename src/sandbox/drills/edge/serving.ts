import type { RawService } from "../../../agent/settings.js";
import { listOf } from "../../../words.js";
import { demand } from "../drill.js";
import type { Trial } from "./trial.js";
import { NAMESPACE, SERVICES, Workload } from "./workload.js";

/** Traffic follows a Service's endpoints, and a second Service that wants its port gets an Event and harms nothing. */
export async function serveTraffic(trial: Trial): Promise<string> {
  const { api, edge, pair } = trial;
  const workload = await Workload.publish(trial);
  const { ports, backends, name } = workload;
  const probes = await Promise.all(ports.map(({ protocol, port }) => trial.probe(protocol, port)));

  const wanted = (await pair.state()).floating?.ip;
  await trial.until(`the status of the Service to have ${wanted}`, async () => {
    const service = await api.get<RawService>(`${SERVICES}/${name}`);
    return service?.status?.loadBalancer?.ingress?.[0]?.ip === wanted || undefined;
  });

  const rival = `${name}-rival`;
  await workload.createService(rival, ports);
  const uid = (await api.get<RawService>(`${SERVICES}/${rival}`))?.metadata.uid;
  await trial.until("an Event on a Service whose port is taken", async () => {
    const events = await api.list(`/api/v1/namespaces/${NAMESPACE}/events`, {
      fieldSelector: `involvedObject.uid=${uid},reason=PortTaken`,
    });
    return events[0];
  });

  // One after the other, so that the UDP flow must move whichever it began on.
  for (const backend of backends) {
    await workload.serveFrom([backend]);
    for (const probe of probes) await trial.answered(probe, [backend]);
  }
  for (const probe of probes)
    demand((await probe.after(100)).sinceAnswerMs < 500, `${edge.name} has stopped answering`);
  const protocols = listOf(ports.map(({ protocol }) => protocol.toUpperCase()));
  return `${protocols} reached ${backends.length > 0 ? "each backend in turn" : "a pod"}`;
}
