import { COMPANY, EVERYTHING, EXAMPLE, edited, TALOS, WAVELENGTH } from "./project.js";

/** The clusters whose reports are tested, by name. */
export const SCENARIOS = Object.entries({
  kubeadm: EXAMPLE,
  wavelength: WAVELENGTH,
  talos: TALOS,
  company: edited(
    { "aws.vpc.subnets.eu-west-1a.public": "subnet-00000001", edges: { front: { zone: "eu-west-1a", ports: [443] } } },
    COMPANY,
  ),
  everything: edited({ storage: true, "linkerd.ha": true }, EVERYTHING),
});
