import { describe, expect, test } from "vitest";
import { locate } from "../../../src/sandbox/labs/nodes/program/cgroups.js";

describe("a process's cgroups", () => {
  const mount = (root, point, type, options) => `30 25 0:26 ${root} ${point} rw - ${type} cgroup rw,${options}`;

  test("under v2", () => {
    expect(locate(mount("/", "/sys/fs/cgroup", "cgroup2", "nsdelegate"), "0::/user.slice/a:b.scope\n")).toEqual({
      version: 2,
      folders: ["/sys/fs/cgroup/user.slice/a:b.scope"],
    });
  });

  test("under v1, with joined controllers, a named hierarchy and a mount of only a part", () => {
    const mounts = [
      mount("/", "/sys/fs/cgroup/cpu,cpuacct", "cgroup", "cpu,cpuacct"),
      mount("/", "/sys/fs/cgroup/cpuset", "cgroup", "cpuset"),
      mount("/box", "/sys/fs/cgroup/systemd", "cgroup", "xattr,name=systemd"),
      mount("/", "/sys/fs/cgroup/unified", "cgroup2", "nsdelegate"),
      mount("/", "/mnt/elsewhere", "cgroup", "cpuset"),
    ];
    expect(locate(mounts.join("\n"), "3:cpuset:/\n2:cpu,cpuacct:/a\n1:name=systemd:/box/b\n0::/c\n")).toEqual({
      version: 1,
      folders: ["cpu,cpuacct/a", "cpuset", "systemd/b", "unified/c"].map((path) => `/sys/fs/cgroup/${path}`),
    });
  });
});
