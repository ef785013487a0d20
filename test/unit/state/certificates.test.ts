import { describe, expect, test } from "vitest";
import { ensureMeshCertificates } from "../../../src/state/certificates.js";

const DAY = 86_400_000;

describe("Linkerd's certificates", () => {
  const now = new Date();
  const after = (days) => new Date(now.getTime() + days * DAY);

  test("are renewed within 60 days of their expiry, never past the anchor's, and the anchor never", async () => {
    const first = await ensureMeshCertificates(undefined, now);
    const changed = (a, b) => Object.keys(a).filter((name) => a[name].certificate !== b[name].certificate);
    expect(changed(first, await ensureMeshCertificates(first, after(304)))).toEqual([]);
    expect(changed(first, await ensureMeshCertificates(first, after(306)))).toEqual([
      "issuer",
      "proxyInjector",
      "profileValidator",
      "policyValidator",
    ]);
    const last = await ensureMeshCertificates(first, after(3620));
    expect([last.anchor, changed(last, await ensureMeshCertificates(last, after(3630)))]).toEqual([first.anchor, []]);
  });
});
