import type { Ingress, IngressBackend, IngressServiceBackend } from "kubernetes-types/networking/v1.js";
import type { Path } from "../../config/diagnostic.js";
import { listOf } from "../../words.js";
import type { ContentRule } from "../content.js";
import { isUsers } from "../objects/objects.js";
import { at, describe } from "../objects/placed.js";
import { itemsAt } from "../rule.js";
import { Spares } from "./spares.js";

export function backendsOf({ spec }: Ingress): [Path, IngressServiceBackend][] {
  const paths = itemsAt(["spec", "rules"], spec?.rules).flatMap(([rule, { http }]) =>
    itemsAt([...rule, "http", "paths"], http?.paths),
  );
  const all: [Path, IngressBackend | undefined][] = [
    [["spec", "defaultBackend"], spec?.defaultBackend],
    ...paths.map(([path, { backend }]): [Path, IngressBackend] => [[...path, "backend"], backend]),
  ];
  // AWS's controller takes the backend of the port use-annotation from an annotation.
  return all.flatMap(([path, { service } = {}]): [Path, IngressServiceBackend][] =>
    service?.port && service.port.name !== "use-annotation" ? [[[...path, "service"], service]] : [],
  );
}

export const ingressBackendRule: ContentRule = {
  id: "ingress/backend",
  severity: "warning",
  explanation:
    "An Ingress's backend names a Service in the same namespace, and one of that Service's own ports. Keelson reports a missing Service only when the same manifest has one that was probably meant.",
  *find({ objects, offer }) {
    const backends = objects
      .ofKind("Ingress.networking.k8s.io")
      .filter(isUsers)
      .flatMap((placed) => backendsOf(placed.object).map(([field, { name, port }]) => ({ placed, field, name, port })));
    if (backends.length === 0) return;
    const spares = new Spares(objects.ofKind("Service"), backends);
    for (const { placed, field, name, port = {} } of backends) {
      const service = objects.find("Service", name, placed.namespace);
      const { ports = [], type } = service?.object.spec ?? {};
      const hasPort = ports.some((one) => (port.name ? one.name === port.name : one.port === port.number));
      const numbers = ports.map((one) => one.port);
      if (service && type !== "ExternalName" && !hasPort)
        yield {
          ...at(placed, ...field, "port"),
          message: `${describe(placed)} sends traffic to port ${port.name ?? port.number} of the Service ${name}, which has no such port`,
          hint: `Use ${listOf(numbers, "or") || "a port that the Service has"}. A backend names the Service's port, not the container's.`,
        };
      const guess = spares.guessFor({ placed, name }, offer);
      if (guess)
        yield {
          ...at(placed, ...field, "name"),
          message: `${describe(placed)} sends traffic to the Service ${name}, which the file does not have in the namespace ${placed.namespace}`,
          hint: `${guess} ${offer.mayExistElsewhere("the Service")}`,
        };
    }
  },
};
