import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { keelson, needs } from "../support/programs.js";
import { folderWith } from "../support/project.js";

const WORDS = { bash: ["--norc", "-i"], zsh: ["-f", "-i"] };

/** What the real shell makes of a line at the tab key. */
async function complete(shell, line) {
  const cwd = folderWith({ script: (await keelson(["completion", shell])).stdout, "mine.yaml": "" });
  const options = { cwd, env: { HOME: cwd, TERM: "dumb" }, timeout: 60_000 };
  if (shell === "fish") {
    const { stdout } = await execa("fish", ["--no-config", "-c", `source script; complete -C '${line}'`], options);
    return `${line.replace(/\S*$/, "")}${stdout.replace(/\t.*/g, "")}`;
  }
  const setUp = `${shell === "zsh" ? "autoload compinit; compinit -u -D; " : ""}source ./script; keelson() { echo "keelson $*" >result; }`;
  // zsh's own pseudo-terminal drives either shell.
  const driver = `zmodload zsh/zpty; zpty shell ${[shell, ...WORDS[shell]].join(" ")}
    zpty -w shell "$1; echo rea''dy"; zpty -r shell said '*ready*'
    zpty -w shell "$2"$'\\t\\n'"echo do''ne"; zpty -r shell said '*done*'; zpty -d shell; cat result`;
  return (await execa("zsh", ["-f", "-c", driver, "driver", setUp, line], options)).stdout;
}

describe.for(["bash", "zsh", "fish"])("%s", (shell) => {
  test.for([
    ["keelson reh", "keelson rehearse"],
    ["keelson --json edge sw", "keelson --json edge switchover"],
    ["keelson down --del", "keelson down --delete-backups"],
    ["keelson check min", "keelson check mine.yaml"],
    ["keelson init --distribution ta", "keelson init --distribution talos"],
    ["keelson explain network/ov", "keelson explain network/overlap"],
  ])("completes %s", async ([line, whole], context) => {
    for (const program of [shell, "zsh"]) needs(context, program, program, "--version");
    expect(await complete(shell, line)).toBe(whole);
  });
});
