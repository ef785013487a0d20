/** A stand-in for OpenTofu that manages only instances and groups. Like the real one, it drains nothing. */
import { isDeepStrictEqual } from "node:util";
import { NOT_BOOTSTRAPPED } from "../../../src/cluster/names.js";
import { memberAddress } from "../../../src/render/aws/control-plane.js";
import { edgeInstance } from "../../../src/render/aws/edges.js";
import { madeWith } from "../../../src/render/boot/made-with.js";
import { stop } from "./kubernetes.js";

function resourcesOf(cluster) {
  const version = String(cluster.version);
  const members = cluster.controlPlane.members.map(({ number, zone }) => [
    memberAddress(number).source,
    { instance: { member: number, zone, version }, type: cluster.controlPlane.instanceTypes[0] },
  ]);
  const edges = cluster.edges.flatMap((edge) =>
    edge.sides.map(({ side }) => [
      edgeInstance(edge, { side }).source,
      { instance: { edge: edge.name, side }, type: edge.instanceTypes[0] },
    ]),
  );
  const groups = cluster.pools.map((pool) => {
    const template = { madeWith: madeWith(cluster, pool), type: pool.instanceTypes[0], zone: pool.zones[0], version };
    return [
      `aws_autoscaling_group.pool_${pool.name}`,
      { group: { kind: pool.manager, pool: pool.name, size: pool.min, template } },
    ];
  });
  return Object.fromEntries([...members, ...edges, ...groups]);
}

export function fakeWorkspace(aws, cluster) {
  const desired = resourcesOf(cluster);
  const instanceAt = (address) => aws.state.instances.find(({ id }) => id === aws.state.resources[address]?.id);
  const changeOf = (address, replace) => {
    const [known, { group, type } = {}] = [aws.state.resources[address], desired[address]];
    if (!known) return { action: "create" };
    if (!desired[address]) return { action: "delete" };
    if (group) {
      const { size, template } = aws.state.groups[group.pool];
      return size === group.size && isDeepStrictEqual(template, group.template) ? undefined : { action: "update" };
    }
    if (!instanceAt(address)) return { action: "create", drift: true };
    if (replace.includes(address)) return { action: "replace" };
    return instanceAt(address).type === type ? undefined : { action: "update", attributes: ["instance_type"] };
  };
  const applyOne = ({ address, action }) => {
    const { groups, resources, parameters } = aws.state;
    const { group, instance, type } = desired[address] ?? {};
    parameters[cluster.names.endpointParameter] = '{"internal":"api.invalid"}';
    parameters[cluster.names.bootstrapNodeParameter] ??= NOT_BOOTSTRAPPED;
    if (action === "delete" || action === "replace") {
      const { id, pool } = resources[address];
      for (const instanceId of pool ? groups[pool].members : [id]) aws.terminate(instanceId);
      delete groups[pool];
      delete resources[address];
    }
    if (group) {
      groups[group.pool] = { members: [], ...groups[group.pool], ...group, id: address, address };
      if (group.kind === "auto-scaling")
        for (const id of groups[group.pool].members.slice(group.size)) aws.terminate(id);
      resources[address] = { pool: group.pool };
    } else if (action === "update") {
      const machine = instanceAt(address);
      aws.edges.interrupt(machine);
      stop(aws, machine.id);
      Object.assign(machine, { type, readyAt: aws.soon() });
    } else if (instance) resources[address] = { id: aws.launch({ ...instance, type }) };
  };
  return {
    write: async () => undefined,
    managed: async () => new Map(),
    async plan({ exclude = [], target, replace = [] } = {}) {
      const addresses = aws.look(() => Object.keys({ ...desired, ...aws.state.resources }));
      const changes = addresses
        .filter((address) => !exclude.includes(address) && (target?.includes(address) ?? true))
        .flatMap((address) => [changeOf(address, replace) ?? []].flat().map((change) => ({ address, ...change })));
      return { changed: changes.length > 0, changes };
    },
    async apply(changes) {
      for (const change of changes) aws.effect(`${change.action} ${change.address}`, () => applyOne(change));
    },
  };
}
