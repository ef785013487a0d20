import { existsSync } from "node:fs";
import { cp, mkdir, rename, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { printYaml } from "../../../../format/yaml.js";
import containerd from "./scripts/containerd.sh?raw";
import init from "./scripts/init.sh?raw";
import shutdown from "./scripts/shutdown.sh?raw";
import { DEBIAN_HOST, LAB_ADDRESS, METADATA_PORT, type Settings } from "./settings.js";

export const ADAPTATION = "adaptation";

const UNITS = "etc/systemd/system";

/** These would change the host's kernel, wait for hardware, or only cost time. */
const MASKED = [
  ...["apt-daily.timer", "apt-daily-upgrade.timer", "dpkg-db-backup.timer", "e2scrub_all.timer", "fstrim.timer"],
  ...["console-getty", "e2scrub_reap", "ldconfig", "systemd-binfmt", "systemd-modules-load"].map(asService),
  ...["systemd-networkd-wait-online", "systemd-pstore", "systemd-sysctl"].map(asService),
];

function asService(name: string): string {
  return `${name}.service`;
}

function unit(sections: Readonly<Record<string, readonly string[]>>): string {
  return Object.entries(sections)
    .map(([name, lines]) => `[${name}]\n${lines.join("\n")}\n`)
    .join("\n");
}

function files({ ca }: Settings): Record<string, string> {
  return {
    "usr/local/sbin/lab-init": init,
    "usr/local/sbin/lab-containerd": containerd,
    "usr/lib/systemd/system-shutdown/lab": shutdown,
    "etc/cloud/cloud.cfg.d/99-lab.cfg": [
      // cloud-init's early check finds this list only in this form.
      "datasource_list: [ NoCloud, None ]\n",
      printYaml({
        network: { config: "disabled" },
        growpart: { mode: "off" },
        resize_rootfs: false,
        apt: { preserve_sources_list: true },
        locale: false,
        ssh_genkeytypes: ["ed25519"],
      }),
    ].join(""),
    "etc/systemd/system.conf.d/lab.conf": unit({
      Manager: [
        `DefaultEnvironment=AWS_EC2_METADATA_SERVICE_ENDPOINT=http://${LAB_ADDRESS}:${METADATA_PORT}`,
        "DefaultEnvironment=NODE_EXTRA_CA_CERTS=/usr/local/share/ca-certificates/lab.crt",
      ],
    }),
    "etc/hosts": "127.0.0.1 localhost\n::1 localhost\n",
    "etc/resolv.conf": `nameserver ${LAB_ADDRESS}\n`,
    "etc/ssl/certs/ca-certificates.crt": ca.certificate,
    "usr/local/share/ca-certificates/lab.crt": ca.certificate,
    "etc/apt/sources.list": `deb [signed-by=/etc/apt/keyrings/lab.asc] http://${DEBIAN_HOST}/ ./\n`,
    // A machine has no modules of its own to load.
    "etc/modprobe.d/lab.conf": "install overlay /bin/true\ninstall br_netfilter /bin/true\n",
    [`${UNITS}/containerd.service.d/lab.conf`]: unit({
      Service: ["ExecStart=", "ExecStart=/usr/local/sbin/lab-containerd"],
    }),
    // The disk that the kubelet sees is the host's.
    [`${UNITS}/kubelet.service.d/lab.conf`]: unit({
      Service: ['Environment="LAB_ARGS=--eviction-hard= --image-gc-high-threshold=100"'],
    }),
    [`${UNITS}/lab-proxy.path`]: unit({ Path: ["PathExists=/etc/lab/kube-proxy.yaml"] }),
    [`${UNITS}/lab-proxy.service`]: unit({
      Unit: ["Description=Services, in place of Cilium"],
      Service: [
        "ExecStart=/usr/local/sbin/kube-proxy --config=/etc/lab/kube-proxy.yaml",
        "Restart=always",
        "RestartSec=2",
      ],
    }),
  };
}

/** Writes the top layer of every machine: all that differs because it is a container in the lab. */
export async function writeAdaptation(settings: Settings): Promise<void> {
  if (existsSync(ADAPTATION)) return;
  const root = `${ADAPTATION}.unfinished`;
  await rm(root, { recursive: true, force: true });
  const place = async (path: string): Promise<string> => {
    await mkdir(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  for (const [path, text] of Object.entries(files(settings)))
    await writeFile(await place(path), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  for (const name of MASKED) await symlink("/dev/null", await place(`${UNITS}/${name}`));
  await symlink("../lab-proxy.path", await place(`${UNITS}/paths.target.wants/lab-proxy.path`));
  await cp(settings.network.plugins, await place("opt/cni/bin"), { recursive: true });
  await cp(settings.network.proxy, await place("usr/local/sbin/kube-proxy"));
  await rename(root, ADAPTATION);
}
