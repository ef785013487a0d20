/**
 * The entry point of a gRPC proxy between OpenTofu and the AWS provider. Arguments: `PROXY_SOCKET PROVIDER_SOCKET`. The
 * proxy forwards every call except `GetSchema`, which it answers with only the types that Keelson renders.
 */
import { once } from "node:events";
import { connect, constants, createServer, type IncomingHttpHeaders, type ServerHttp2Stream } from "node:http2";
import { connect as dial } from "node:net";
import { buffer } from "node:stream/consumers";
import { DATA_SOURCE_TYPES, RESOURCE_TYPES } from "../../../catalog/opentofu.js";
import { trimSchema } from "./schema.js";

const [proxySocket = "", providerSocket = ""] = process.argv.slice(2);
const GET_SCHEMA = "/tfplugin5.Provider/GetSchema";
const GRPC = { "content-type": "application/grpc" };
/** The whole schema is about 7 MB. */
const LIMITS = { settings: { initialWindowSize: 2 ** 24 }, maxSessionMemory: 256 };

const provider = connect("http://localhost", { ...LIMITS, createConnection: () => dial(providerSocket) });
provider.on("close", () => process.exit(1));

function fetchSchema(): Promise<Buffer> {
  const call = provider.request({ ":method": "POST", ":path": GET_SCHEMA, te: "trailers", ...GRPC });
  return buffer(call.end(Buffer.alloc(5)));
}

function answer(stream: ServerHttp2Stream, body: Buffer): void {
  stream.resume().respond({ ":status": 200, ...GRPC }, { waitForTrailers: true });
  stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" })).end(body);
}

function forward(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): void {
  const call = provider.request(headers);
  let trailers: IncomingHttpHeaders = {};
  call.on("error", () => stream.close(constants.NGHTTP2_INTERNAL_ERROR));
  call.on("trailers", (received: IncomingHttpHeaders) => {
    trailers = received;
  });
  call.on("response", (response, flags) => {
    if (stream.destroyed) return;
    // gRPC sends a failure as headers alone.
    const endStream = (flags & constants.NGHTTP2_FLAG_END_STREAM) !== 0;
    stream.respond(response, { endStream, waitForTrailers: !endStream });
    if (!endStream) call.pipe(stream);
  });
  stream.on("wantTrailers", () => stream.sendTrailers(trailers));
  // If OpenTofu is killed, cancel its call so that the provider stops working on it.
  stream.on("close", () => call.close(constants.NGHTTP2_CANCEL)).pipe(call);
}

const schema = trimSchema(await fetchSchema(), [...RESOURCE_TYPES, ...DATA_SOURCE_TYPES]);
const server = createServer(LIMITS).on("stream", (stream, headers) => {
  stream.on("error", () => undefined);
  if (headers[":path"] === GET_SCHEMA) answer(stream, schema);
  else forward(stream, headers);
});
await once(server.listen(proxySocket), "listening");
console.log("listening");
