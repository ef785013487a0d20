import { request } from "node:http";
import { json } from "node:stream/consumers";
import { LAB_FILE, type LabSettings } from "../settings.js";

export interface Instance {
  readonly id: string;
  /** False when the instance is stopped. Terminated instances are not listed. */
  readonly running: boolean;
  readonly address: string;
  /** Every private address of the instance's network interface, including secondary ones. */
  readonly addresses: readonly string[];
  readonly edge: { readonly name: string; readonly side: string } | null;
  readonly account: string;
  readonly zone: string;
  readonly type: string;
  readonly image: string;
  /** Base64-encoded, exactly as EC2 received it. */
  readonly userData: string;
}

/** The host name that EC2 gives an instance with this address. */
export const hostnameOf = (address: string): string => `ip-${address.replaceAll(".", "-")}`;

export interface LoadBalancer {
  readonly name: string;
  readonly port: number;
  /** Instance ids. */
  readonly targets: readonly string[];
}

/** The emulator's resources that the lab brings to life. `keelson_moto/lab.py` produces this view. */
export interface EmulatorView {
  readonly instances: readonly Instance[];
  readonly balancers: readonly LoadBalancer[];
  readonly kubeconfig: string | null;
}

/** Asks the emulator to terminate the instances in `shutDown`, and returns its view after that. */
export function fetchView(
  { region, adminParameter = "" }: LabSettings,
  shutDown: readonly string[],
): Promise<EmulatorView> {
  const body = JSON.stringify({ region, adminParameter, ended: shutDown });
  const headers = { "content-length": Buffer.byteLength(body) };
  return new Promise((resolve, reject) => {
    const options = { socketPath: LAB_FILE.cloud, path: "/_keelson/lab", method: "POST", agent: false, headers };
    request(options, (response) => resolve(json(response) as Promise<EmulatorView>))
      .on("error", reject)
      .end(body);
  });
}
