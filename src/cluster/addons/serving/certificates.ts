import { CERT_MANAGER } from "../../../catalog/charts.js";
import { OPTIONAL_RELEASE } from "../release.js";
import { type Addon, upstreamRelease } from "./addon.js";

const name = OPTIONAL_RELEASE.certificates;

export const certificates: Addon = {
  releases(context) {
    const written = context.spec.certificates;
    if (!written) return [];
    return [
      upstreamRelease(context, CERT_MANAGER, written, {
        name,
        namespace: "cert-manager",
        path: ["certificates"],
        values: {},
      }),
    ];
  },
  reasons: {},
};
