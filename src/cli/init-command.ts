import { existsSync } from "node:fs";
import { DISTRIBUTIONS } from "../config/schema/applicable.js";
import { validate } from "../config/validate.js";
import { KeelsonError } from "../errors.js";
import { init, STARTER_DEFAULTS, type Starter, starterFile, starterText } from "../operations/init.js";
import { listOf } from "../words.js";
import { hasTerminal } from "./interaction.js";
import type { Outcome } from "./output.js";

const QUESTIONS = [
  ["name", "What is the cluster's name?"],
  ["region", "In which AWS region?"],
  ["allowCidr", "Which range may reach its API? For one address, add /32."],
] as const;

export async function initCommand(file: string, flags: Partial<Starter>): Promise<Outcome> {
  // Said before the questions, so that nobody answers them in vain.
  if (existsSync(file)) throw new KeelsonError(`${file} exists already`, "Name another file.");
  const { distribution } = flags;
  const starter = distribution === undefined ? await ask(flags) : { ...flags, distribution };
  if (file === "-") {
    const text = await starterText(".yaml", starter);
    return { json: starterFile(starter), text: () => text.trimEnd() };
  }
  await init(file, starter);
  const argument = /^cluster\.(ya?ml|json|ts)$/.test(file) ? "" : ` ${file}`;
  return { json: { ok: true, file }, text: () => `Wrote ${file}. Edit it, then run \`keelson rehearse${argument}\`.` };
}

async function ask(given: Partial<Starter>): Promise<Starter> {
  if (!hasTerminal()) {
    throw new KeelsonError("There is no terminal to ask on", `Add --distribution ${listOf(DISTRIBUTIONS, "or")}.`);
  }
  const { isCancel, select, text } = await import("@clack/prompts");
  const options = DISTRIBUTIONS.map((value) => ({ value }));
  const distribution = await select({ message: "What forms the cluster?", options, output: process.stderr });
  if (isCancel(distribution)) throw new KeelsonError("Cancelled. Nothing was written.");
  let starter: Starter = { ...given, distribution };
  const open = QUESTIONS.filter(([key]) => given[key] === undefined && (key === "name" || distribution !== "talos"));
  for (const [key, message] of open) {
    const defaultValue = STARTER_DEFAULTS[key];
    const answer = await text({
      message,
      defaultValue,
      placeholder: defaultValue,
      output: process.stderr,
      validate(value) {
        const [problem] = validate(starterFile({ distribution, [key]: value || defaultValue })).problems;
        return problem && `${problem.message}. ${problem.hint}`;
      },
    });
    if (isCancel(answer)) throw new KeelsonError("Cancelled. Nothing was written.");
    starter = { ...starter, [key]: answer };
  }
  return starter;
}
