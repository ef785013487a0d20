import { named, RELEASE } from "../../cluster/addons/release.js";
import type { Cluster } from "../../cluster/model.js";
import { KeelsonError } from "../../errors.js";
import { ensureMeshCertificates, makeHubbleCa } from "../../state/certificates.js";
import type { ClusterRecord, MeshCertificates } from "../../state/record.js";
import type { Installed } from "../../tools/helm-releases.js";
import { listOf } from "../../words.js";

export type Certificates = Pick<ClusterRecord, "mesh" | "hubbleCa">;

/** The certificates that the releases need: those held, renewed where that is due, and new ones for a new release. */
export async function ensureCertificates(
  held: Certificates,
  { releases }: Cluster,
  installed: readonly Installed[],
): Promise<Certificates> {
  const meshed = named(releases, RELEASE.linkerd);
  if (meshed && !held.mesh && named(installed, RELEASE.linkerd)) {
    throw new KeelsonError(
      "Linkerd is installed, and the state does not have its trust anchor",
      "Restore the state's record.age. A new anchor would cut every meshed pod off, so Keelson makes none until Linkerd is uninstalled.",
    );
  }
  const now = new Date();
  return {
    mesh: meshed ? await ensureMeshCertificates(held.mesh, now) : held.mesh,
    // A Cilium that was there before keeps the CA that it has.
    hubbleCa: held.hubbleCa ?? (named(installed, RELEASE.cilium) ? undefined : await makeHubbleCa(now)),
  };
}

export function describeRenewals(before: Certificates, after: Certificates): string[] {
  const renewed = Object.entries(before.mesh ?? {}).filter(
    ([name, pair]) => after.mesh?.[name as keyof MeshCertificates] !== pair,
  );
  return renewed.length > 0 ? [`Linkerd's certificates are renewed: ${listOf(renewed.map(([name]) => name))}.`] : [];
}
