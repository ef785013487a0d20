import { createSocket } from "node:dgram";
import { type Answer, decode, encode, RECURSION_AVAILABLE, RECURSION_DESIRED } from "dns-packet";
import { messageOf } from "../../../../errors.js";
import { hostnameOf } from "./emulator.js";
import type { Present } from "./inside.js";
import { LAB_ADDRESS } from "./settings.js";

const NO_SUCH_NAME = 3;

function addressOf(name: string, { settings, view }: Present): string | undefined {
  if (Object.hasOwn(settings.hosts, name) || view.balancers.some((one) => one.name === name)) return LAB_ADDRESS;
  return view.instances.find(({ address }) => hostnameOf(address) === name)?.address;
}

/** The VPC's resolver. It forwards nothing: any name that the lab does not serve does not exist. */
export function serveNames(present: Present): void {
  const socket = createSocket("udp4").bind(53, LAB_ADDRESS);
  socket.on("message", (message, peer) => {
    try {
      const { id, questions = [] } = decode(message);
      const { name = "", type } = questions[0] ?? {};
      const data = addressOf(name.toLowerCase(), present);
      const answers: Answer[] = data && type === "A" ? [{ type, name, ttl: 5, data }] : [];
      const flags = RECURSION_DESIRED | RECURSION_AVAILABLE | (data ? 0 : NO_SUCH_NAME);
      // The machine may be gone by now.
      socket.send(
        encode({ type: "response", id, flags, questions, answers }),
        peer.port,
        peer.address,
        () => undefined,
      );
    } catch (error) {
      console.error(`Not a DNS query: ${messageOf(error)}`);
    }
  });
}
