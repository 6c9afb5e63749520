// A container that starts Ray by a command of its own.
import { nearest } from "../../data/nearest.js";
import { code } from "../../data/words.js";
import {
  invocationOf,
  openingOf,
  programName,
  readScript,
  scriptIndexOf,
  textsOf,
  type Word,
} from "../../model/formats/shell.js";
import { FLAGS } from "../../model/ray/flags.js";
import { imageOf } from "../../model/ray/image.js";
import { GENERATED, joined, type Start } from "../../model/ray/start.js";
import type { Context } from "../rule.js";
import { dashboardUse } from "./probes.js";
import { mistype } from "./start-params.js";

interface OwnStart {
  /** By name, without the dashes. Undefined for a switch, and for a value that the shell fills in. */
  flags: Map<string, string | undefined>;
  /** Nothing runs after it. */
  isLast: boolean;
}

function flagsIn(words: Word[]): OwnStart["flags"] {
  const flags: OwnStart["flags"] = new Map();
  words.forEach((word, index) => {
    const [, name, attached] = /^--([^=]+)(?:=(.*))?$/s.exec(word.text) ?? [];
    if (name === undefined) return;
    const next = FLAGS.get(name)?.type === "switch" ? undefined : words[index + 1];
    const holder = attached === undefined ? next : word;
    flags.set(name, holder?.expansions.length === 0 ? (attached ?? holder.text) : undefined);
  });
  return flags;
}

export function ownStartOf({ argv, isOwnCommand, line }: Start): OwnStart | undefined {
  if (line !== "unused") return undefined;
  const index = scriptIndexOf(argv);
  const { commands, stop } = readScript(isOwnCommand && index !== undefined ? (argv[index] ?? "") : joined(argv));
  const real = commands.filter(({ words }) => words.length > 0);
  const own = real.filter((command) => openingOf(command).startsWith("ray start"));
  const [only] = own;
  // A variable may hold any flag.
  if (!only || own.length > 1 || only.words.some(({ text }) => text.startsWith("$"))) return undefined;
  return { flags: flagsIn(invocationOf(only)), isLast: only === real.at(-1) && stop !== "here-document" };
}

/** A custom image's entry point may be a shell, but `command` replaces it. */
function lacksShell({ group, container, argv, isOwnCommand }: Start): boolean {
  const [program = ""] = argv;
  const isRunDirectly = Boolean(container.command?.length) || imageOf(group)?.repository.startsWith("rayproject/");
  return isOwnCommand && isRunDirectly === true && (/\S\s+\S/.test(program) || program.includes(GENERATED));
}

function flagFault(name: string, value: string | undefined): string | undefined {
  const flag = FLAGS.get(name);
  // Any other name may be a flag of a release that is not known.
  const meant = flag ? undefined : nearest(name, FLAGS.keys());
  if (meant) return `has no flag ${code(`--${name}`)}, so it exits. Write ${code(`--${meant}`)}.`;
  const fault = flag && value !== undefined && !/[<{]|__/.test(value) ? mistype(flag, value) : undefined;
  return fault && flag?.type !== "switch"
    ? `exits on ${code(`--${name}=${value ?? ""}`)}. Write ${fault.wanted}.`
    : undefined;
}

export function ownStartFault(start: Start, context: Context): string | undefined {
  if (lacksShell(start))
    return "KubeRay leaves this command as it is, and Kubernetes runs it without a shell, so the whole line is taken for a program's name and the container never starts. Write `command: [bash, -lc, --]`, and the line in `args`.";
  const own = ownStartOf(start);
  if (!own) return undefined;
  const { flags, isLast } = own;
  const fault = [...flags].map(([name, value]) => flagFault(name, value)).find(Boolean);
  if (fault) return `This \`ray start\` ${fault}`;
  const isHead = start.group.role === "head";
  if (isHead !== flags.has("head"))
    return isHead
      ? "The head's own `ray start` lacks `--head`, so no cluster is started. Add it."
      : "This worker's own `ray start` has `--head`, so it never joins the cluster. Write `--address=$RAY_ADDRESS` in its place.";
  if (!isHead && !flags.has("address"))
    return "This worker's own `ray start` lacks `--address`, so it exits. Add `--address=$RAY_ADDRESS`.";
  if (isLast && !flags.has("block"))
    return start.isOwnCommand
      ? "Without `--block`, this `ray start` returns at once and the container exits. Add `--block`."
      : "KubeRay doesn't recognise `ray` and `start` as separate items, so it starts Ray a second time, which fails. Remove the command and use `rayStartParams`.";
  const isAlone = start.group.spec.template.spec?.containers.length === 1;
  const loss = isHead && isAlone && !flags.has("dashboard-host") ? dashboardUse(context) : undefined;
  return (
    loss &&
    `Without \`--dashboard-host\`, the dashboard of this \`ray start\` answers only inside the head pod, so ${loss}. Add \`--dashboard-host=0.0.0.0\`.`
  );
}

const PLAIN_PROGRAMS = /^(?:|ulimit|umask|echo|set|export|cd|mkdir|cp|chmod|sleep|tail|pip3?|apt-get)$/;

/** A custom image's entry point may start Ray, and so may any program but the plainest. */
export function mayStartRay({ group, argv, line }: Start): boolean {
  if (line !== "unknown" || !imageOf(group)) return true;
  const index = scriptIndexOf(argv);
  const { commands } = readScript(index === undefined ? joined(argv) : (argv[index] ?? ""));
  return (
    joined(argv).includes(GENERATED) ||
    commands.some((command) => !PLAIN_PROGRAMS.test(programName(textsOf(command)[0])))
  );
}
