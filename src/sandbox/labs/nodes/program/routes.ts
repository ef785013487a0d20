import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Instance } from "./emulator.js";

const ip = (...args: string[]): Promise<{ stdout: string }> => promisify(execFile)("ip", args);

/** The router's link to the machine with this address. It is a new one after each restart. */
export async function linkTo(address: string): Promise<string | undefined> {
  return / dev (\S+)/.exec((await ip("-oneline", "route", "show", `${address}/32`)).stdout)?.[1];
}

/** Takes a link down. That of a machine which has stopped is gone already. */
export async function unplug(link: string): Promise<void> {
  await ip("link", "set", link, "down").catch(() => undefined);
}

export async function routeVia(range: string, address: string, link: string): Promise<void> {
  await ip("route", "replace", range, "via", address, "dev", link, "onlink");
}

/** As a VPC does, this sends an interface's other addresses to it whatever ARP says. */
export async function routeSecondaries(instances: readonly Instance[]): Promise<void> {
  for (const { address, addresses } of instances) {
    for (const other of addresses.filter((one) => one !== address)) {
      const link = await linkTo(address);
      if (link) await routeVia(`${other}/32`, address, link);
    }
  }
}
