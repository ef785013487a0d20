import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { bootedCluster } from "../support/booted.js";
import {
  claimsOf,
  isAccepted,
  KUBEADM_ISSUER,
  OWN_ISSUER,
  POD_ROLES,
  tokenFrom,
  verifiesPublicly,
} from "../support/issuer.js";
import { ROOT } from "../support/project.js";

/**
 * Shows each API server the old token, and a token that each of them has just signed. A server that is restarting cannot
 * look a ServiceAccount up, so a refusal counts only if the server is ready before and after it.
 */
const CROSS_CHECK = `old=$1; shift
ask() { curl --silent --cacert /etc/kubernetes/pki/ca.crt --max-time 3 --output /dev/null --write-out '%{http_code}' "$@"; }
while ((SECONDS < 3000)) && [[ ! -e /run/enough-tokens ]]; do
  for signer in "$@"; do
    new=$(kubectl --kubeconfig /etc/kubernetes/admin.conf --server "https://$signer:6443" --request-timeout 3s \\
      create token default 2>/dev/null)
    for server in "$@"; do for kind in old \${new:+new}; do
      [[ $(ask "https://$server:6443/readyz") == 200 ]] || continue
      code=$(ask --header "Authorization: Bearer \${!kind}" "https://$server:6443/api")
      if [[ $code == 200 ]]; then echo accepted
      elif [[ $code == 401 && $(ask "https://$server:6443/readyz") == 200 ]]; then echo "$server refused the $kind token"; fi
    done; done
    sleep 0.5
  done
done; rm /run/enough-tokens`;

async function withoutARefusedToken(cluster, old, work) {
  const { members } = await cluster.machines();
  const addresses = (await cluster.nodes())
    .filter(({ metadata }) => members.some(({ id }) => id === metadata.name))
    .map(({ status }) => status.addresses.find(({ type }) => type === "InternalIP").address);
  const [program, ...prefix] = (await cluster.sandbox()).lab.onMachine(members[0].id);
  const stream = execa(program, [...prefix, "bash", "-c", CROSS_CHECK, "check", old, ...addresses], { reject: false });
  try {
    await work();
  } finally {
    await cluster.on(members[0], "touch /run/enough-tokens");
  }
  const lines = (await stream).stdout.split("\n");
  console.log(`${lines.length} tokens shown to ${addresses.length} API servers`);
  expect([lines.length > 20, lines.filter((line) => line !== "accepted")]).toEqual([true, []]);
  expect(await isAccepted(await cluster.api(), old)).toBe(true);
}

const idsOf = async (cluster) => Object.values(await cluster.machines()).flatMap((all) => all.map(({ id }) => id));

/** The issuer under which each control plane signs. */
async function issuersOf(cluster) {
  const script = `kubectl --kubeconfig /etc/kubernetes/admin.conf --server https://127.0.0.1:6443 --tls-server-name kubernetes create token default`;
  const { members } = await cluster.machines();
  return Promise.all(members.map(async (member) => claimsOf(await cluster.on(member, script)).iss));
}

async function expectPublished(cluster) {
  const token = await tokenFrom(await cluster.api(), ["sts.amazonaws.com"]);
  expect(await verifiesPublicly(await cluster.access(), token)).toBe(true);
  expect((await cluster.run("status")).layers).toContainEqual(
    expect.objectContaining({ id: "issuer", status: "healthy" }),
  );
  expect((await cluster.succeed("plan")).changes).toEqual([]);
}

test("three control planes turn the issuer on despite a kill, and off again, and none refuses a token", {
  timeout: 3_600_000,
}, async (context) => {
  const shape = { "kubernetes.version": "1.34.3", "controlPlane.count": 3, "pools.general.count": 1 };
  const cluster = await bootedCluster(context, shape);
  const ids = await idsOf(cluster);
  cluster.edit({ podRoles: POD_ROLES });
  await withoutARefusedToken(cluster, await tokenFrom(await cluster.api()), async () => {
    await cluster.kill("up", /control plane 2\) accepts the new token issuer/);
    await cluster.up();
  });
  expect(await issuersOf(cluster)).toEqual(Array(3).fill(OWN_ISSUER));
  expect(await idsOf(cluster)).toEqual(ids);
  await expectPublished(cluster);

  await (await cluster.instances()).terminate(ids[2]);
  await cluster.up();
  expect(await issuersOf(cluster)).toEqual(Array(3).fill(OWN_ISSUER));

  cluster.edit({ podRoles: undefined });
  await withoutARefusedToken(cluster, await tokenFrom(await cluster.api()), () => cluster.up());
  expect(await issuersOf(cluster)).toEqual(Array(3).fill(KUBEADM_ISSUER));
  expect((await cluster.succeed("plan")).changes).toEqual([]);
});

test("one control plane of boot revision 1 turns the issuer on, and a restored one boots with it", {
  timeout: 3_600_000,
}, async (context) => {
  const released = readFileSync(join(ROOT, "test/fixtures/format-1/cluster.lock"));
  const shape = { "kubernetes.version": "1.34.3", "pools.general.count": 1 };
  const cluster = await bootedCluster(context, shape, { "cluster.lock": released });
  const [ids, old] = [await idsOf(cluster), await tokenFrom(await cluster.api())];
  cluster.edit({ podRoles: POD_ROLES });
  await withoutARefusedToken(cluster, old, () => cluster.up());
  expect(await idsOf(cluster)).toEqual(ids);
  await expectPublished(cluster);

  await cluster.succeed("backup");
  await (await cluster.instances()).terminate(ids[0]);
  await cluster.succeed("restore", "--yes");
  expect(await issuersOf(cluster)).toEqual([OWN_ISSUER]);
  expect(await isAccepted(await cluster.api(), old)).toBe(true);
  await expectPublished(cluster);
});
