/** The admission policy on kubelets' certificate requests, judged by a real API server with requests from OpenSSL. */
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compile } from "../../src/checks/compile.js";
import { named, OPTIONAL_RELEASE } from "../../src/cluster/addons/release.js";
import { APPROVER_USER } from "../../src/cluster/addons/serving/kubelet-certificates.js";
import { findApi } from "../../src/sandbox/api/programs.js";
import { poll } from "../../src/tools/poll.js";
import { withApiServer } from "../support/api-oracle.js";
import { toolchain } from "../support/programs.js";
import { edited, folderWith, projectOf } from "../support/project.js";

const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
const PRIVATE = "ip-10-0-1-5.eu-north-1.compute.internal";
const PUBLIC = "ec2-192-88-99-130.ap-southeast-1.compute.amazonaws.com";
const LONG = "i-0123456789abcdef0.ap-southeast-1.compute.internal";
const NODES = {
  "i-0a": { InternalIP: "10.0.1.5", InternalDNS: PRIVATE, Hostname: PRIVATE },
  "i-0ab": { InternalIP: "10.0.135.4", ExternalIP: "192.88.99.130", InternalDNS: LONG, ExternalDNS: PUBLIC },
  // A kubelet may write its own Node's status.
  "i-0c": { InternalIP: "10.0.1.7", ExternalIP: "10.0.1.9" },
  "i-0d": { InternalIP: "10.0.1.9" },
};
const UNREADABLE = /not in the form that a kubelet writes/;
/** A whole subjectAltName extension for 10.0.1.5. */
const DECOY = "0603551d110408300687040a000105";

const folder = folderWith({ "empty.cnf": "[req]\ndistinguished_name=name\n[name]\n" });

function pemFor(node, names, { key = "ec", before = [] } = {}) {
  const extensions = [...before, `subjectAltName=${names}`].flatMap((one) => ["-addext", one]);
  const algorithm = key === "ec" ? ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"] : [key];
  const files = ["-config", join(folder, "empty.cnf"), "-keyout", join(folder, "key")];
  const subject = ["-subj", `/O=system:nodes/CN=system:node:${node}`];
  const args = ["req", "-new", "-nodes", "-newkey", ...algorithm, ...files, ...subject, ...extensions];
  return execFileSync("openssl", args, { encoding: "utf8", stdio: "pipe" });
}

test("the approver can give a node its own names and addresses, and no others", async () => {
  const { cluster } = compile(await projectOf(edited({ metrics: true })));
  const service = cluster.network.services.address(1);
  await withApiServer(await findApi(toolchain, ["kube-apiserver"]), async (api, as) => {
    for (const [name, held] of Object.entries({ ...NODES, "i-0e": { InternalIP: service } })) {
      const addresses = Object.entries(held).map(([type, address]) => ({ type, address }));
      await api.create("/api/v1/nodes", { metadata: { name }, status: { addresses } });
    }
    const approver = await as(APPROVER_USER);
    const refusalOf = async (node, pem, by = approver) => {
      const request = await (await as(`system:node:${node}`)).create(REQUESTS, {
        metadata: { generateName: "csr-" },
        spec: {
          request: Buffer.from(pem).toString("base64"),
          signerName: "kubernetes.io/kubelet-serving",
          usages: ["digital signature", "server auth"],
        },
      });
      const approved = { ...request, status: { conditions: [{ type: "Approved", status: "True" }] } };
      return by.replace(`${REQUESTS}/${request.metadata.name}/approval`, approved).catch(({ message }) => message);
    };
    const ask = (node, ...rest) => refusalOf(node, pemFor(node, ...rest));

    for (const object of named(cluster.releases, OPTIONAL_RELEASE.csrPolicy).values.objects)
      await api.apply(await api.pathOf(object, ""), object);
    await poll(() => ask("i-0a", "IP:10.0.1.6"), { milliseconds: 30_000, interval: 200 });

    // Signatures differ in length, so these requests have each kind of base64 padding.
    for (let round = 0; round < 8; round++) expect(await ask("i-0a", `DNS:${PRIVATE},IP:10.0.1.5`)).toBeUndefined();
    expect(await ask("i-0a", "DNS:i-0a,IP:10.0.1.5")).toBeUndefined();
    expect(await ask("i-0a", "IP:10.0.1.5", { key: "rsa:2048" })).toBeUndefined();
    expect(await ask("i-0ab", `DNS:${PUBLIC},DNS:${LONG},IP:10.0.135.4,IP:192.88.99.130`)).toBeUndefined();
    expect(await ask("i-0ab", `DNS:${PUBLIC},DNS:${LONG},DNS:i-0ab,IP:10.0.135.4,IP:192.88.99.130`)).toBeUndefined();

    for (const [node, names, reason, options] of [
      ["i-0a", "IP:10.0.1.6", /The Node i-0a does not have 10.0.1.6/],
      ["i-0a", "DNS:kubernetes.default.svc,IP:10.0.1.5", /does not have kubernetes.default.svc/],
      ["i-0a", "IP:10.0.1.5,IP:10.0.135.4", /(not have|i-0ab, has) 10.0.135.4/],
      ["i-0a", "DNS:i-0ab,IP:10.0.1.5", /(not have|i-0ab, has) i-0ab/],
      ["i-0c", "IP:10.0.1.7,IP:10.0.1.9", /Another Node, i-0d, has 10.0.1.9/],
      ["i-0f", `DNS:${PRIVATE},IP:10.0.1.6`, /Another Node, i-0a, has ip-10-0-1-5/],
      ["i-0e", `IP:${service}`, /address of a Service/],
      ["i-0a", `DNS:${PRIVATE}`, UNREADABLE],
      ["i-0a", "DNS:*.eu-north-1.compute.internal,IP:10.0.1.5", UNREADABLE],
      ["i-0f", "DNS:I-0A,IP:10.0.1.6", UNREADABLE],
      ["i-0a", "IP:10.0.1.5,IP:::ffff:10.0.1.9", UNREADABLE],
      ["i-0a", "IP:10.0.1.5,URI:https://example.org", UNREADABLE],
      ["i-0a", "critical,IP:10.0.1.9", UNREADABLE],
      ["i-0a", `${"IP:10.0.1.5,".repeat(50)}IP:10.0.1.9`, UNREADABLE],
      ["i-0a", "IP:10.0.1.9", UNREADABLE, { before: [`1.2.3.4=DER:${DECOY}`] }],
    ])
      expect(await ask(node, names, options), names).toMatch(reason);
    const [foreign, own] = [pemFor("i-0a", "IP:10.0.1.9"), pemFor("i-0a", "IP:10.0.1.5")];
    expect(await refusalOf("i-0a", foreign + own)).toMatch(UNREADABLE);

    expect(await refusalOf("i-0a", foreign, api)).toBeUndefined();
  });
});
