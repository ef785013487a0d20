/** Generates the shell completion scripts from the command definitions. */
import type { Command } from "commander";
import { describeRules } from "../checks/rules.js";
import { DISTRIBUTIONS } from "../config/schema/applicable.js";
import { shellQuote } from "../format/shell.js";

interface Word {
  readonly word: string;
  readonly description: string;
}

/** The completions that may follow `keelson` and the words of `path`. */
interface Level {
  readonly path: readonly string[];
  /** Subcommands, or the fixed values of the command's argument. If there are none, the shell completes file names. */
  readonly words: readonly Word[];
  readonly flags: readonly (Word & { readonly takesValue: boolean })[];
}

function levelsOf(command: Command, path: readonly string[] = []): Level[] {
  const [argument] = command.registeredArguments;
  const fixed = argument?.name() === "rule" ? describeRules().map(({ id }) => id) : (argument?.argChoices ?? []);
  const help = command.createHelp();
  const options = [
    ...help.visibleOptions(command),
    ...(command.parent ? [{ long: "--json", description: "print JSON", required: false }] : []),
  ];
  const level: Level = {
    path,
    words: [
      ...command.commands.map((one) => ({ word: one.name(), description: one.description() })),
      ...fixed.map((word) => ({ word, description: "" })),
    ],
    flags: options.map(({ long = "", description, required }) => ({ word: long, description, takesValue: required })),
  };
  return [level, ...command.commands.flatMap((one) => levelsOf(one, [...path, one.name()]))];
}

const wordsOf = (words: readonly Word[]): string => shellQuote(words.map(({ word }) => word).join(" "));
const pathsOf = (levels: readonly Level[]): string[] =>
  levels.slice(1).map(({ path }) => shellQuote(` ${path.join(" ")}`));
const valueFlags = (levels: readonly Level[]): string[] => [
  ...new Set(levels.flatMap(({ flags }) => flags.flatMap(({ word, takesValue }) => (takesValue ? word : [])))),
];

function bash(levels: readonly Level[]): string {
  const cases = levels.map(
    ({ path, words, flags }) =>
      `  ${shellQuote(["", ...path].join(" "))}) words=${wordsOf(words)} flags=${wordsOf(flags)} ;;`,
  );
  return `_keelson() {
  local word at='' words flags current=\${COMP_WORDS[COMP_CWORD]}
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$at $word" in ${pathsOf(levels).join(" | ")}) at+=" $word" ;; esac
  done
  case $at in
${cases.join("\n")}
  esac
  [[ $current != -* ]] || words=$flags
  case \${COMP_WORDS[COMP_CWORD - 1]} in
  --distribution) words='${DISTRIBUTIONS.join(" ")}' ;;
  ${valueFlags(levels)
    .filter((flag) => flag !== "--distribution")
    .join(" | ")}) words='' ;;
  esac
  COMPREPLY=()
  while read -r word; do COMPREPLY+=("$word"); done < <(compgen -W "$words" -- "$current")
}
complete -o default -F _keelson keelson`;
}

function zsh(levels: readonly Level[]): string {
  const list = (words: readonly Word[]): string =>
    words.map(({ word, description }) => shellQuote(description ? `${word}:${description}` : word)).join(" ");
  const cases = levels.map(
    ({ path, words, flags }) =>
      `  ${shellQuote(["", ...path].join(" "))}) choices=(${list(words)}) flags=(${list(flags)}) ;;`,
  );
  return `#compdef keelson
_keelson() {
  local word at=''
  local -a choices flags
  for word in "\${(@)words[2,CURRENT-1]}"; do
    case "$at $word" in ${pathsOf(levels).join(" | ")}) at+=" $word" ;; esac
  done
  case $at in
${cases.join("\n")}
  esac
  [[ $PREFIX != -* ]] || choices=("\${flags[@]}")
  case \${words[CURRENT - 1]} in
  --distribution) choices=(${DISTRIBUTIONS.join(" ")}) ;;
  ${valueFlags(levels).join(" | ")}) choices=() ;;
  esac
  if ((\${#choices})); then _describe keelson choices; else _files; fi
}
if [[ \${funcstack[1]} == _keelson ]]; then _keelson "$@"; else compdef _keelson keelson; fi`;
}

function fish(levels: readonly Level[]): string {
  const quoted = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;
  const lines = levels.flatMap(({ path, words, flags }) => {
    const start = `complete -c keelson -n ${quoted(["__keelson_at", ...path].join(" "))}`;
    return [
      ...words.map(({ word, description }) => `${start} -f -a ${word} -d ${quoted(description)}`),
      ...flags.map(({ word, description, takesValue }) => {
        const value = word === "--distribution" ? ` -x -a '${DISTRIBUTIONS.join(" ")}'` : takesValue ? " -r" : "";
        return `${start} -l ${word.slice(2)}${value} -d ${quoted(description)}`;
      }),
    ];
  });
  return `function __keelson_at
  set -l at ''
  for word in (commandline -opc)[2..]
    contains -- "$at $word" ${pathsOf(levels).join(" ")}; and set at "$at $word"
  end
  test (string trim -- "$at") = "$argv"
end
${lines.join("\n")}`;
}

export function completion(root: Command, shell: "bash" | "zsh" | "fish"): string {
  return { bash, zsh, fish }[shell](levelsOf(root));
}
