import * as z from "zod/mini";
import { Invalid } from "../problems.js";
import { lowerCase, option, scalar, size, text, wholeNumber, word } from "./values.js";

export const diskOf = (defaultSize: string) =>
  z.strictObject({
    size: option(size, `The root disk's size. Default: \`${defaultSize}\`.`),
    type: option(
      word("gp3", "gp2", "io1", "io2"),
      "The EBS volume type. Default: `gp3`, and `gp2` in Wavelength and Local Zones.",
    ),
    iops: option(wholeNumber(1, 1_000_000), "Provisioned IOPS. Required for io1 and io2. Default for gp3: 3000."),
    throughput: option(wholeNumber(1, 100_000), "MiB/s, for gp3. Default: 125."),
  });

export const disk = diskOf("30Gi");

export const url = scalar("a URL", { type: "string", format: "uri" }, (spelling) =>
  /^https?:\/\/[!-~]+$/.test(spelling.trim()) && URL.canParse(spelling)
    ? spelling.trim()
    : new Invalid("This is not an http or https URL", "Write the whole URL, with spaces and accents percent-encoded."),
);

export const sha256 = lowerCase(/^[0-9a-f]{64}$/, "a SHA-256 checksum", "Write the 64 digits that `sha256sum` prints.");

/** `checks/boot.ts` demands exactly one of its three forms. */
const step = z.strictObject({
  run: option(text, "A script. Bash runs it with `-e`, unless it starts with `#!`."),
  file: option(text, "A file that holds such a script."),
  url: option(url, "Where the node downloads such a script."),
  sha256: option(sha256, "The download's checksum. Required with `url`."),
});

export const postBoot = z.array(step);
export const POST_BOOT = "Steps that run once, as root, after the node has joined. A failure fails `up`.";

export type DiskSpec = z.output<typeof disk>;
export type PostBootSpec = z.output<typeof step>;
