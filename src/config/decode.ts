import { isUtf8 } from "node:buffer";
import { LIMITS, Unreadable } from "./problems.js";

const SAVE_AS_UTF8 = "Save the file as UTF-8.";

/** The text of a file however an editor saved it: UTF-8 or UTF-16, any byte-order mark, any line ends. */
export function decode(bytes: Buffer): string {
  if (bytes.length > LIMITS.bytes) {
    throw new Unreadable("file/limit", "The file is larger than 1 MiB", "Is it the right file? Move long scripts out.");
  }
  return toText(bytes);
}

/** The same, for a file of any size. */
export function toText(bytes: Buffer): string {
  return characters(bytes)
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n");
}

function characters(bytes: Buffer): string {
  const [first, second] = bytes;
  const littleEndian = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
  const bigEndian = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0);
  if (littleEndian || bigEndian) {
    if (bytes.length % 2 !== 0) throw new Unreadable("file/syntax", "The file is not whole UTF-16", SAVE_AS_UTF8);
    return (bigEndian ? Buffer.from(bytes).swap16() : bytes).toString("utf16le");
  }
  const text = bytes.toString("utf8");
  if (isUtf8(bytes)) return text;
  const lines = text.slice(0, text.indexOf("\uFFFD")).split("\n");
  const position = { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
  throw new Unreadable("file/syntax", "This character is neither UTF-8 nor UTF-16", SAVE_AS_UTF8, position);
}
