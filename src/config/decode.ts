import type { Position } from "./diagnostic.js";
import { LIMITS, Unreadable } from "./problems.js";

/** Decodes the cluster file or the lock file, which have a size limit. */
export function decode(bytes: Buffer): string {
  if (bytes.length > LIMITS.bytes) {
    const hint = "Check that this is the right file. Move long scripts and patches into files of their own.";
    throw new Unreadable("file/limit", "The file is larger than 1 MiB", hint);
  }
  return toText(bytes);
}

/** Decodes UTF-8 or UTF-16, drops a byte-order mark and turns line endings into LF. Throws for any other encoding. */
export function toText(bytes: Buffer): string {
  const encoding = encodingOf(bytes);
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw notText(textBeforeError(bytes, encoding));
  }
  // UTF-32 and binary data can pass for either encoding, with NULs that no text file holds.
  if (text.includes("\0")) throw notText(text.slice(0, text.indexOf("\0")));
  return text.replace(/\r\n?/g, "\n");
}

/** YAML's rule: UTF-16 shows in a byte-order mark, or in the zero byte of an ASCII first character. */
function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return "utf-8";
}

/** The decoder does not say where it failed, so this bisects for the longest start of the file that it accepts. */
function textBeforeError(bytes: Buffer, encoding: string): string {
  let [text, good, bad] = ["", 0, bytes.length + 1];
  while (bad - good > 1) {
    const middle = (good + bad) >>> 1;
    try {
      text = new TextDecoder(encoding, { fatal: true }).decode(bytes.subarray(0, middle), { stream: true });
      good = middle;
    } catch {
      bad = middle;
    }
  }
  return text;
}

function notText(before: string): Unreadable {
  const lines = before.split(/\r\n?|\n/);
  const position: Position = { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
  return new Unreadable(
    "file/syntax",
    "This character is not UTF-8 or UTF-16 text",
    "Save the file as UTF-8.",
    position,
  );
}
