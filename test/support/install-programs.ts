import { DEVELOPMENT_PROGRAMS } from "../../scripts/development-programs.js";
import { PROGRAMS } from "../../src/tools/programs.js";
import { Toolchain } from "../../src/tools/toolchain.js";

export default async function installPrograms() {
  const toolchain = new Toolchain({ onProgress: console.error });
  const { shellcheck, kubectl } = DEVELOPMENT_PROGRAMS;
  for (const program of [...Object.values(PROGRAMS), shellcheck, kubectl]) await toolchain.find(program);
  await toolchain.providerMirror();
}
