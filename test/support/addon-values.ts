import { parse } from "yaml";
import { render } from "../../src/index.js";
import { edited, projectOf } from "./project.js";

/** The edits that turn on the optional parts of Cilium and Linkerd. */
export const FULL = {
  "pools.general.count": 3,
  cilium: { ingress: { default: true, mode: "shared" }, hubble: { ui: true } },
  linkerd: {
    ha: true,
    namespaces: ["shop"],
    heartbeat: { enabled: true, prometheusUrl: "http://prometheus.example:9090" },
  },
};

export const filesOf = async (changes) => render(await projectOf(edited(changes)));
export const valuesOf = async (release, changes = {}) =>
  parse((await filesOf(changes)).get(`addons/${release}/values.yaml`));
