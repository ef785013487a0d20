import type { RunOptions } from "../engine/events.js";
import { toolchainFor } from "../engine/world.js";
import { cacheFolder } from "../tools/folders.js";
import { OWN_BUILD } from "../tools/micromamba.js";
import { PROGRAMS, PROVIDER_PACKAGE, type Program, type ProgramName } from "../tools/programs.js";

export interface ToolStatus {
  readonly name: string;
  readonly purpose: string;
  /** The range of versions that Keelson accepts. */
  readonly wanted: string;
  /** An `installable` program is installed when it is first needed. */
  readonly status: "found" | "installable" | "missing";
  readonly version?: string;
  readonly path?: string;
}

export interface DoctorResult {
  /** Every program is present, or can be installed. */
  readonly ok: boolean;
  readonly installer?: string;
  readonly cacheFolder: string;
  readonly tools: readonly ToolStatus[];
}

/** The state of the toolchain. With `install`, the missing programs are installed first. */
export async function doctor(options: RunOptions & { readonly install?: boolean } = {}): Promise<DoctorResult> {
  const toolchain = toolchainFor(options);
  if (options.install) {
    for (const name of Object.keys(PROGRAMS)) await toolchain.find(name as ProgramName);
    await toolchain.providerMirror();
  }
  const { installer } = toolchain;
  const absent = installer || OWN_BUILD ? "installable" : "missing";
  const programs = Object.entries<Program>(PROGRAMS).map(async ([name, program]): Promise<ToolStatus> => {
    const { path, version } = (await toolchain.locate(program)) ?? {};
    return { name, purpose: program.purpose, wanted: program.accepts, status: path ? "found" : absent, version, path };
  });
  const provider = toolchain.installed(PROVIDER_PACKAGE);
  const tools: ToolStatus[] = [
    ...(await Promise.all(programs)),
    {
      name: PROVIDER_PACKAGE.name,
      purpose: "the sandbox (a real cluster can get it from the OpenTofu registry)",
      wanted: PROVIDER_PACKAGE.version,
      ...(provider ? { status: "found", version: PROVIDER_PACKAGE.version, path: provider } : { status: absent }),
    },
  ];
  return {
    ok: tools.every(({ status }) => status !== "missing"),
    installer,
    cacheFolder: cacheFolder(process.env),
    tools,
  };
}
