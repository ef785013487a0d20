import * as z from "zod/mini";
import { quote } from "../../words.js";
import { Invalid } from "../problems.js";
import { region } from "./aws.js";
import { key, matching, option, scalar } from "./values.js";

const BUCKET_FAULTS: readonly (readonly [RegExp, string])[] = [
  [/^.{0,2}$|^.{64,}$/s, "must have 3 to 63 characters"],
  [/[^a-z0-9.-]/, "may contain only lower-case letters, digits, dots and hyphens"],
  [/^[.-]|[.-]$/, "must begin and end with a letter or a digit"],
  [/\.\./, "may not contain two dots in a row"],
  [/^\d+(\.\d+){3}$/, "may not look like an IP address"],
  [/^(xn--|sthree-|amzn-s3-demo-)/, "begins with a prefix that S3 reserves"],
  [/(-s3alias|--ol-s3|\.mrap|--x-s3|--table-s3)$/, "ends with a suffix that S3 reserves"],
];

const bucket = scalar("a bucket's name", { type: "string" }, (name) => {
  const fault = BUCKET_FAULTS.find(([pattern]) => pattern.test(name))?.[1];
  return fault
    ? new Invalid(`The bucket name ${quote(name)} ${fault}`, "Write only the bucket's name, without s3://.")
    : name;
});

const prefix = matching(
  /^(?=.{0,512}$)\/?((?!\.\.?(\/|$))[\w!.*'()=@+-]+(\/|$))*$/,
  "a key prefix in a bucket",
  "Write up to 512 letters, digits, hyphens, underscores and dots, with single slashes between the parts.",
);

export const state = z.strictObject({
  s3: option(
    z.strictObject({
      bucket: key(bucket, "The name of an existing S3 bucket. Enable versioning on the bucket."),
      region: option(region, "The bucket's region. Default: `aws.region`."),
      prefix: option(prefix, "The key prefix. The state is stored under `<prefix>/<name>/`. Default: `keelson`."),
    }),
    "Stores the state in S3, so that a team can share it. This needs `KEELSON_PASSPHRASE`.",
  ),
});
