import { EXTERNAL_DNS } from "../../../catalog/charts.js";
import { OPTIONAL_RELEASE } from "../release.js";
import { type Addon, upstreamRelease } from "./addon.js";

const name = OPTIONAL_RELEASE.dns;

export const dns: Addon = {
  releases(context) {
    const written = context.spec.dns;
    if (!written) return [];
    return [
      upstreamRelease(context, EXTERNAL_DNS, written, {
        name,
        namespace: "kube-system",
        path: ["dns"],
        role: { name: "dns", serviceAccount: name },
        values: {},
      }),
    ];
  },
  reasons: {},
};
