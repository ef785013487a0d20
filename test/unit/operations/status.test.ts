import { expect, test } from "vitest";
import { status, up } from "../../../src/index.js";
import { runningCluster } from "../../support/fakes/clusters.js";

const THREE = { "controlPlane.count": 3, "aws.zones": ["eu-north-1a", "eu-north-1b", "eu-north-1c"] };
const layerOf = ({ layers }, id) => layers.find((layer) => layer.id === id);

test.for([
  ["kubeadm", THREE, "control plane 3"],
  ["talos", {}, "control-plane-3"],
])(
  "%s: one etcd member of three that is down is unhealthy, and `up` waits for it",
  async ([distribution, shape, name]) => {
    const { world, file } = await runningCluster(distribution, shape);
    const healthy = await world.run(status, await file());
    expect(healthy).toMatchObject({ kubernetesVersion: "1.34.3", etcd: Array(3).fill({ healthy: true }) });
    expect(layerOf(healthy, "etcd")).toMatchObject({ status: "healthy", detail: "3 members healthy" });

    const { instances, machines, kubernetes } = world.state;
    if (instances) kubernetes.nodes[instances.find(({ member }) => member === 3).id].etcd = false;
    else Object.assign(machines[2], { readyAt: Infinity });
    const sick = await world.run(status, await file());
    expect([sick.ok, sick.etcd[2].healthy]).toEqual([false, false]);
    expect(layerOf(sick, "etcd")).toMatchObject({ status: "unhealthy", detail: expect.stringContaining(name) });
    await expect(world.run(up, await file(), { timeoutSeconds: 10 })).rejects.toThrow(new RegExp(`etcd[^]*${name}`));
  },
);

test.for(["kubeadm", "talos"])(
  "%s: one cordoned worker is named, and a wholly cordoned pool is unhealthy",
  async (distribution) => {
    const { world, file } = await runningCluster(distribution);
    const [[name, first], [, second]] = Object.entries(world.state.kubernetes.nodes).filter(([, { worker }]) => worker);
    first.unschedulable = true;
    expect(layerOf(await world.run(status, await file()), "nodes")).toMatchObject({
      status: "healthy",
      detail: `all Ready; cordoned: ${name}`,
    });
    second.unschedulable = true;
    expect(layerOf(await world.run(status, await file()), "nodes")).toMatchObject({
      status: "unhealthy",
      detail: expect.stringMatching(/^Every node of \w+ is cordoned/),
    });
  },
);
