import { readdirSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { MachineSet } from "../../../src/sandbox/labs/shared/program/machine-set.js";
import { folderWith } from "../../support/project.js";

const running = (...ids) => ids.map((id) => ({ id, running: true }));

/** A set of fake machines. `calls` returns what was done to them since it was last called. */
function fakeLab(disks = folderWith()) {
  const log = [];
  const events = new Map();
  const machines = new MachineSet(disks, async ({ id }) => {
    if (id === "foreign") return undefined;
    log.push(`on ${id}`);
    return {
      async poll() {
        const event = events.get(id);
        events.delete(id);
        return event;
      },
      disconnect: async () => void log.push(`disconnect ${id}`),
      async powerOff() {
        log.push(`stopping ${id}`);
        await nextTurn();
        log.push(`off ${id}`);
      },
    };
  });
  return { machines, events, calls: () => log.splice(0) };
}

test("each running instance that the lab supports is powered on once", async () => {
  const { machines, calls } = fakeLab();
  const instances = [...running("a", "foreign", "b"), { id: "stopped", running: false }];
  for (const _ of [1, 2]) await machines.reconcile(instances);
  expect(calls()).toEqual(["on a", "on b"]);
});

test("an old machine is off before its replacement, which may have its address, is powered on", async () => {
  const { machines, calls } = fakeLab();
  await machines.reconcile(running("old"));
  await machines.reconcile(running("new"));
  expect(calls()).toEqual(["on old", "disconnect old", "stopping old", "off old", "on new"]);
});

test("a stopped instance keeps its disk, and a terminated one loses it", async () => {
  const disks = folderWith({ "stopped/data": "", "terminated/data": "" });
  await fakeLab(disks).machines.reconcile([{ id: "stopped", running: false }]);
  expect(readdirSync(disks)).toEqual(["stopped"]);
});

test("a machine that reboots is started again, and one that shuts down is reported instead", async () => {
  const { machines, events, calls } = fakeLab();
  await machines.reconcile(running("a", "b"));
  calls();
  events.set("a", "rebooted").set("b", "shut-down");
  for (const _ of [1, 2]) await machines.reconcile(running("a", "b"));
  expect([calls(), machines.shutDown]).toEqual([["disconnect a", "stopping a", "off a", "on a"], ["b"]]);
});

test("stopping disconnects every machine, and then powers them off one at a time, newest first", async () => {
  const { machines, calls } = fakeLab();
  await machines.reconcile(running("a", "b"));
  calls();
  await machines.stop();
  expect(calls()).toEqual(["disconnect b", "disconnect a", "stopping b", "off b", "stopping a", "off a"]);
});
