import { createSocket } from "node:dgram";
import { type Answer, decode, encode, RECURSION_AVAILABLE, RECURSION_DESIRED } from "dns-packet";
import { messageOf } from "../../../../errors.js";
import { hostnameOf } from "../../shared/program/emulator.js";
import type { LabState } from "../../shared/program/state.js";
import { LAB_ADDRESS } from "../../shared/settings.js";
import { INTERNET_ADDRESS, S3_ADDRESS, serviceAddress } from "../network/addresses.js";
import { type NodeSettings, WEBHOOK } from "./settings.js";

const NXDOMAIN = 3;
const PRIVATE_DOMAIN = /\.(ec2|[a-z0-9-]+\.compute)\.internal$/;

export function addressOf(name: string, { settings, view }: LabState<NodeSettings>): string | undefined {
  if (name === WEBHOOK.host) return LAB_ADDRESS;
  const service = settings.awsHosts.includes(name) ? name.split(".")[0] : undefined;
  const inVpc =
    view.balancers.find((one) => one.name === name) ?? view.endpoints.find((one) => one.service === service);
  if (inVpc) return serviceAddress(inVpc);
  if (Object.hasOwn(settings.hosts, name)) return service === "s3" ? S3_ADDRESS : INTERNET_ADDRESS;
  return view.instances.find(({ address }) => hostnameOf(address) === name.replace(PRIVATE_DOMAIN, ""))?.address;
}

/**
 * Stands in for the VPC's DNS resolver. Queries are never forwarded: a name that the lab does not serve gets NXDOMAIN.
 */
export function serveDns(state: LabState<NodeSettings>): void {
  const socket = createSocket("udp4").bind(53, LAB_ADDRESS);
  socket.on("message", (message, peer) => {
    try {
      const { id, questions = [] } = decode(message);
      const { name = "", type } = questions[0] ?? {};
      const data = addressOf(name.toLowerCase(), state);
      const answers: Answer[] = data && type === "A" ? [{ type, name, ttl: 5, data }] : [];
      const flags = RECURSION_DESIRED | RECURSION_AVAILABLE | (data ? 0 : NXDOMAIN);
      // Ignore send errors, because the machine may have stopped since it asked.
      socket.send(
        encode({ type: "response", id, flags, questions, answers }),
        peer.port,
        peer.address,
        () => undefined,
      );
    } catch (error) {
      console.error(`Ignored a malformed DNS query: ${messageOf(error)}`);
    }
  });
}
