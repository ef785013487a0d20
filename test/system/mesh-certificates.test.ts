import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { ensureMeshCertificates } from "../../src/state/certificates.js";
import { needs } from "../support/programs.js";
import { folderWith } from "../support/project.js";

const DAY = 86_400_000;

describe("Linkerd's certificates", () => {
  const now = new Date();
  const after = (days) => new Date(now.getTime() + days * DAY);

  test("OpenSSL verifies each chain, for its purpose and name", async (context) => {
    needs(context, "openssl", "openssl", "version");
    const first = await ensureMeshCertificates(undefined, after(-320));
    const mesh = await ensureMeshCertificates(first, now);
    const cwd = folderWith({
      root: first.anchor.certificate,
      ...Object.fromEntries(
        Object.entries(mesh).flatMap(([name, pair]) => [
          [name, pair.certificate],
          [`${name}.key`, pair.key],
        ]),
      ),
    });
    const openssl = async (...args) => (await execa("openssl", args, { cwd, reject: false, all: true })).all;
    const verify = (...args) => openssl("verify", "-x509_strict", "-CAfile", "root", ...args);
    expect(await verify("issuer")).toBe("issuer: OK");
    expect(await openssl("x509", "-in", "issuer", "-noout", "-text")).toMatch(
      /ecdsa-with-SHA256[\s\S]*identity\.linkerd\.cluster\.local[\s\S]*P-256[\s\S]*CA:TRUE, pathlen:0/,
    );
    for (const [name, host] of Object.entries({
      proxyInjector: "proxy-injector",
      profileValidator: "sp-validator",
      policyValidator: "policy-validator",
    })) {
      expect(await verify("-purpose", "sslserver", "-verify_hostname", `linkerd-${host}.linkerd.svc`, name)).toBe(
        `${name}: OK`,
      );
      expect(await verify("-verify_hostname", "other.linkerd.svc", name)).toContain("mismatch");
    }
    for (const name of Object.keys(mesh))
      expect(await openssl("pkey", "-in", `${name}.key`, "-pubout")).toBe(
        await openssl("x509", "-in", name, "-noout", "-pubkey"),
      );
  });
});
