/** The drills' client and backend. Each ends with its standard input. */
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { createInterface } from "node:readline";

const INTERVAL = 5;
const PATIENCE = 1000;
/** No drill is longer. */
const LIFE = 15 * 60_000;

/** What the probe has seen since it was last asked. */
export interface Seen {
  /** The longest time without an answer, up to now. */
  readonly outageMs: number;
  readonly sinceAnswerMs: number;
  readonly failures: number;
  /** Of each answer, on the clock below. */
  readonly times: readonly number[];
  /** For each answer: how often it came, and when first, in milliseconds of the system's monotonic clock. */
  readonly answers: Readonly<Record<string, { readonly count: number; readonly first: number }>>;
}

export const monotonic = (): number => Number(process.hrtime.bigint() / 1000n) / 1000;

/** `PROTOCOL HOST PORT`. It asks every few milliseconds, over a new TCP connection or within one UDP flow. */
export async function runProbe([protocol, host = "", port]: string[]): Promise<void> {
  let last = monotonic();
  let tally = {
    outageMs: 0,
    failures: 0,
    times: [] as number[],
    answers: {} as Record<string, { count: number; first: number }>,
  };
  const heard = (text: string): void => {
    const [now, answer] = [monotonic(), text.trim().split("\n").at(-1) ?? ""];
    tally.outageMs = Math.max(tally.outageMs, now - last);
    tally.answers[answer] = {
      count: (tally.answers[answer]?.count ?? 0) + 1,
      first: tally.answers[answer]?.first ?? now,
    };
    tally.times.push(now);
    last = now;
  };
  const flow = createSocket("udp4").on("message", (message) => heard(message.toString()));
  const overTcp = (): void => {
    let text = "";
    const socket = connect(Number(port), host).setTimeout(PATIENCE, () => socket.destroy());
    socket.on("data", (chunk) => {
      text += chunk;
    });
    socket.on("error", () => undefined).on("close", () => (text ? heard(text) : tally.failures++));
    socket.write("GET / HTTP/1.0\r\n\r\n");
  };
  setInterval(protocol === "udp" ? () => flow.send("?", Number(port), host, () => undefined) : overTcp, INTERVAL);
  setTimeout(() => process.exit(), LIFE);
  for await (const _ of createInterface(process.stdin)) {
    const sinceAnswerMs = monotonic() - last;
    console.log(
      JSON.stringify({ ...tally, sinceAnswerMs, outageMs: Math.max(tally.outageMs, sinceAnswerMs) } satisfies Seen),
    );
    tally = { outageMs: 0, failures: 0, times: [], answers: {} };
  }
}

/** `TCP_PORT UDP_PORT ADDRESS...`. It answers with the address that was asked, and the client's if a PROXY header names that. */
export async function runBackend([tcp, udp, ...addresses]: string[]): Promise<void> {
  for (const address of addresses) {
    const server = createServer((socket) => {
      let request = "";
      socket
        .on("error", () => undefined)
        .on("data", (chunk) => {
          request += chunk;
          const client = /^PROXY TCP4 (\S+)/.exec(request)?.[1];
          if (request.endsWith("\r\n\r\n"))
            socket.end(`HTTP/1.0 200 OK\r\n\r\n${socket.localAddress}${client ? ` for ${client}` : ""}\n`);
        });
    });
    const flows = createSocket("udp4");
    flows.on("message", (_, peer) => flows.send(address, peer.port, peer.address, () => undefined));
    await Promise.all([
      once(server.listen(Number(tcp), address), "listening"),
      once(flows.bind(Number(udp), address), "listening"),
    ]);
  }
  console.log("ready");
  setTimeout(() => process.exit(), LIFE);
  await once(process.stdin.resume(), "end");
}
