/** What cert-manager makes of an Ingress or a Certificate, and what Cilium does with the result. */
import type { Ingress } from "kubernetes-types/networking/v1.js";
import { named, RELEASE } from "../../cluster/addons/release.js";
import type { Path } from "../../config/diagnostic.js";
import type { ContentSubject } from "../content.js";
import { isUsers } from "../objects/objects.js";
import type { Placed } from "../objects/placed.js";
import { setting } from "../offer/providers.js";

export const CLUSTER_ISSUER = "cert-manager.io/cluster-issuer";
export const EDIT_IN_PLACE = "acme.cert-manager.io/http01-edit-in-place";
export const CERTIFICATE = "Certificate.cert-manager.io";
const NAMESPACED_ISSUER = "cert-manager.io/issuer";
const DEFAULT_ISSUER = "kubernetes.io/tls-acme";

/** The issuer that an object asks for. `name` is absent for the default issuer. */
export interface IssuerRequest {
  readonly kind: string;
  readonly group: string;
  readonly name?: string;
  readonly field: Path;
}

export const usersIngresses = ({ objects }: ContentSubject): Placed<Ingress>[] =>
  objects.ofKind("Ingress.networking.k8s.io").filter(isUsers);

export const annotationsOf = ({ object }: Placed<Ingress>): Readonly<Record<string, string | undefined>> =>
  object.metadata?.annotations ?? {};

export function requestOf(ingress: Placed<Ingress>): IssuerRequest | undefined {
  const annotations = annotationsOf(ingress);
  const by = (key: string, kind: string, name?: string): IssuerRequest => ({
    kind: annotations["cert-manager.io/issuer-kind"] ?? kind,
    group: annotations["cert-manager.io/issuer-group"] ?? "cert-manager.io",
    name,
    field: ["metadata", "annotations", key],
  });
  if (CLUSTER_ISSUER in annotations) return by(CLUSTER_ISSUER, "ClusterIssuer", annotations[CLUSTER_ISSUER]);
  if (NAMESPACED_ISSUER in annotations) return by(NAMESPACED_ISSUER, "Issuer", annotations[NAMESPACED_ISSUER]);
  return annotations[DEFAULT_ISSUER] === "true" ? by(DEFAULT_ISSUER, "ClusterIssuer") : undefined;
}

export function requestOfCertificate({ object }: Placed): IssuerRequest | undefined {
  const { kind, group, name } = Object(Object(object.spec).issuerRef);
  if (typeof name !== "string") return undefined;
  const field = ["spec", "issuerRef", "name"];
  return { kind: String(kind || "Issuer"), group: String(group || "cert-manager.io"), name, field };
}

/** A value of Cilium's `ingressController`. */
export function ciliumIngress({ cluster }: ContentSubject, key: string) {
  const cilium = named(cluster.releases, RELEASE.cilium);
  return cilium && setting(cilium, `ingressController.${key}`);
}

export function isServedByCilium(subject: ContentSubject, ingress: Placed<Ingress>): boolean {
  const name = ingress.object.spec?.ingressClassName ?? annotationsOf(ingress)["kubernetes.io/ingress.class"];
  if (ciliumIngress(subject, "enabled") !== true) return false;
  return name === undefined ? ciliumIngress(subject, "default") === true : name === "cilium";
}
