import { randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { printYaml } from "../../format/yaml.js";
import { AT_BOOT, ENCRYPTION_CONFIGURATION } from "../../render/boot/kubeadm.js";
import { issue } from "../../state/certificates.js";
import type { KeyPair } from "../../state/record.js";
import type { Eks } from "../../tools/aws/eks.js";
import { administratorFrom, servingCertificate, writeServerKeys, YEAR } from "../api/keys.js";
import type { Bootstrapper } from "../api/server.js";

/** The CA that the emulator reports for every EKS cluster. */
export function makeEksCa(): Promise<KeyPair> {
  return issue("kubernetes", 0, new Date(), Date.now() + 10 * YEAR);
}

/** Stands in for EKS. The API server asks the emulator, at `authenticator`, whose access entry a token belongs to. */
export function eksBootstrapper(eks: Eks, ca: KeyPair, authenticator: string): Bootstrapper {
  return {
    async renew(_, current) {
      const { host } = (await eks.endpoint()) ?? {};
      return host && !current.checkHost(host) ? servingCertificate(host, ca) : undefined;
    },
    async makeKeys(folder) {
      await writeServerKeys(folder, "kubernetes", ca);
      const webhook = {
        clusters: [{ name: "eks", cluster: { server: authenticator } }],
        contexts: [{ name: "eks", context: { cluster: "eks" } }],
        "current-context": "eks",
      };
      await writeFile(join(folder, "authenticator.yaml"), printYaml(webhook));
      // EKS encrypts Secrets too.
      const key = randomBytes(32).toString("base64");
      await writeFile(
        join(folder, "encryption.yaml"),
        printYaml(ENCRYPTION_CONFIGURATION).replace(AT_BOOT.encryptionKey, key),
      );
      const flags = [
        "--encryption-provider-config=encryption.yaml",
        "--authentication-token-webhook-config-file=authenticator.yaml",
        "--authentication-token-webhook-version=v1",
      ];
      return { serverName: "kubernetes", credentials: await administratorFrom(ca), flags };
    },
  };
}
