import { request } from "node:http";
import { json } from "node:stream/consumers";
import { LAB_FILE } from "./settings.js";

export interface Instance {
  readonly id: string;
  /** False when it is stopped. */
  readonly running: boolean;
  readonly address: string;
  /** All that its interface has. */
  readonly addresses: readonly string[];
  readonly edge: { readonly name: string; readonly side: string } | null;
  readonly account: string;
  readonly zone: string;
  readonly type: string;
  readonly image: string;
  /** In base64, as EC2 was given it. */
  readonly userData: string;
}

/** The name that EC2 gives an instance with this address. */
export const hostnameOf = (address: string): string => `ip-${address.replaceAll(".", "-")}`;

export interface Balancer {
  readonly name: string;
  readonly port: number;
  /** Instance ids. */
  readonly targets: readonly string[];
}

/** What the emulator holds that the lab must play. `keelson_moto/lab.py` writes it. */
export interface View {
  readonly instances: readonly Instance[];
  readonly balancers: readonly Balancer[];
  readonly kubeconfig: string | null;
}

/** The emulator's view, after it has terminated the instances that have `ended`. */
export function look(question: { region: string; adminParameter: string; ended: readonly string[] }): Promise<View> {
  const body = JSON.stringify(question);
  const headers = { "content-length": Buffer.byteLength(body) };
  return new Promise((resolve, reject) => {
    const options = { socketPath: LAB_FILE.cloud, path: "/_keelson/lab", method: "POST", agent: false, headers };
    request(options, (response) => resolve(json(response) as Promise<View>))
      .on("error", reject)
      .end(body);
  });
}
