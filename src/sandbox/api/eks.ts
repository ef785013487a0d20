import { generateKeyPairSync } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { printYaml } from "../../render/yaml.js";
import { issue } from "../../state/certificates.js";
import type { KeyPair } from "../../state/record.js";
import type { Eks } from "../../tools/aws/eks.js";
import type { Founder } from "./server.js";

const YEAR = 365 * 86_400_000;

/** The CA that the emulator names for every EKS cluster. */
export function makeEksCa(): Promise<KeyPair> {
  return issue("kubernetes", 0, new Date(), Date.now() + 10 * YEAR);
}

/** Stands in for EKS. The API server asks the emulator, at `authenticator`, whose access entry a token belongs to. */
export function eksFounder(eks: Eks, ca: KeyPair, authenticator: string): Founder {
  return {
    async makeKeys(folder) {
      const { host = "" } = (await eks.endpoint()) ?? {};
      const server = await issue(host, undefined, new Date(), Date.now() + YEAR, ca);
      const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
      const files = {
        "pki/ca.crt": ca.certificate,
        "pki/apiserver.crt": server.certificate,
        "pki/apiserver.key": server.key,
        "pki/sa.pub": publicKey.export({ type: "spki", format: "pem" }),
        "pki/sa.key": privateKey.export({ type: "pkcs8", format: "pem" }),
        "authenticator.yaml": printYaml({
          clusters: [{ name: "eks", cluster: { server: authenticator } }],
          contexts: [{ name: "eks", context: { cluster: "eks" } }],
          "current-context": "eks",
        }),
      };
      for (const [name, content] of Object.entries(files))
        await writeFile(join(folder, name), content, { mode: 0o600 });
      const flags = [
        "--authentication-token-webhook-config-file=authenticator.yaml",
        "--authentication-token-webhook-version=v1",
      ];
      return { serverName: host, credentials: { ca: ca.certificate, token: () => eks.token() }, flags };
    },
  };
}
