/** Trims a provider's `GetProviderSchema` response, a tfplugin5 protobuf message, to the given types. */
import { BinaryReader } from "@bufbuild/protobuf/wire";

/**
 * The field numbers of the maps keyed by type name: resources, data sources, ephemeral resources, list resources and
 * actions.
 */
const MAPS_BY_TYPE = [2, 3, 8, 9, 11];
/** gRPC puts a flag and a length before each message. */
const FRAME_HEADER = 5;

/** Takes and returns one gRPC frame. Everything but the schemas of other types is kept byte for byte. */
export function trimSchema(frame: Buffer, types: readonly string[]): Buffer {
  const message = frame.subarray(FRAME_HEADER);
  const reader = new BinaryReader(message);
  const kept: Buffer[] = [];
  while (reader.pos < reader.len) {
    const start = reader.pos;
    const [field, wireType] = reader.tag();
    const unused = MAPS_BY_TYPE.includes(field) ? !types.includes(keyOf(reader.bytes())) : void reader.skip(wireType);
    if (!unused) kept.push(message.subarray(start, reader.pos));
  }
  const trimmed = Buffer.concat([Buffer.alloc(FRAME_HEADER), ...kept]);
  trimmed.writeUInt32BE(trimmed.length - FRAME_HEADER, 1);
  return trimmed;
}

/** Go writes a map entry's key first. */
function keyOf(entry: Uint8Array): string {
  const reader = new BinaryReader(entry);
  reader.tag();
  return reader.string();
}
