// How a group's pods start Ray, and what `ray start` then receives.
import { getOrCreate } from "../../data/collections.js";
import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { Context, Hooks, Report } from "../../rules/rule.js";
import { invocationOf, readScript, scriptIndexOf, type Word } from "../formats/shell.js";
import type { Version } from "../formats/version.js";
import { type Group, hasSelector, isOverwritten, rayContainerOf } from "../kuberay/views.js";
import type { Container } from "../kubernetes/generated/kubernetes-types.js";
import { known } from "../kubernetes/unknown.js";
import { misplacedRayContainer } from "./containers.js";
import { imageOf } from "./image.js";

export const OVERWRITE = "ray.io/overwrite-container-cmd";
export const GENERATED = "KUBERAY_GEN_RAY_START_CMD";

export interface Start {
  group: Group;
  container: Container;
  /** The container's `command` and `args`. Empty where they are unknown. */
  argv: string[];
  /** The operator leaves `command` and `args` as they are, in place of putting them before its own line. */
  isOwnCommand: boolean;
  /**
   * What becomes of `rayStartParams`. `parsed`: a shell reads the generated line. `expanded`: the line comes out of a
   * variable, so it is split at spaces and its quotes stay. `unused`: the container has a `ray start` of its own.
   */
  line: "parsed" | "expanded" | "unused" | "unknown";
  /** The word of `argv` that runs the variable, where `line` is `expanded`. */
  expansion?: { index: number; word: Word };
  /** From an official image. */
  ray?: Version;
}

/** As the operator joins them: with two spaces, so that the items `ray` and `start` don't make `ray start`. */
export const joined = (argv: readonly string[]): string => argv.map((item) => ` ${item} `).join("");

export function argvRef({ container }: Start, index: number): Ref {
  const commands = container.command?.length ?? 0;
  return index < commands ? at(container, "command", index) : at(container, "args", index - commands);
}

function expansionIn(argv: string[], isOwnCommand: boolean): Start["expansion"] {
  const index = isOwnCommand ? scriptIndexOf(argv) : argv.findIndex((item) => item.includes(GENERATED));
  if (index === undefined) return undefined;
  const word = readScript(argv[index] ?? "")
    .commands.map((command) => invocationOf(command)[0])
    .find((first) => first?.expansions.some(({ form, body }) => form === "variable" && body === GENERATED));
  return word && { index, word };
}

function launchOf(group: Group, container: Container): Omit<Start, "group" | "container"> {
  const argv = [...(container.command ?? []), ...(container.args ?? [])];
  const text = joined(argv);
  const hasOwnStart = text.includes("ray start");
  const isOwnCommand = hasOwnStart || isOverwritten(group);
  if (text.includes(GENERATED)) {
    const expansion = expansionIn(argv, isOwnCommand);
    // A script may also edit the line before it runs it.
    const isEvaluated = /\beval +"?\$\{?KUBERAY_GEN_RAY_START_CMD\}?(?:["\s;]|$)/.test(text);
    return { argv, isOwnCommand, expansion, line: expansion ? "expanded" : isEvaluated ? "parsed" : "unknown" };
  }
  if (hasOwnStart || /\bray {2}start /.test(text)) return { argv, isOwnCommand, line: "unused" };
  return { argv, isOwnCommand, line: isOwnCommand ? "unknown" : "parsed" };
}

const starts = new WeakMap<Group, Start | null>();

/** Undefined where no pod is made from the group, or where Ray's container is misplaced and everything else follows from that. */
export function startCommand(group: Group, context: Context): Start | undefined {
  const read = (): Start | null => {
    const pod = group.spec.template.spec;
    const container = rayContainerOf(group.spec);
    if (!pod || !container || hasSelector(context.job) || known(() => misplacedRayContainer(pod))) return null;
    const launch = known(() => launchOf(group, container));
    const ray = imageOf(group)?.ray ?? imageOf(group.cluster.head)?.ray;
    return { group, container, ray, ...(launch ?? { argv: [], isOwnCommand: false, line: "unknown" }) };
  };
  return getOrCreate(starts, group, read) ?? undefined;
}

type StartHook = (start: Start, context: Context) => void;

/** A `group` hook that gets the group's start. */
export function onStart(hook: StartHook): Hooks["group"] {
  return (group, context) => {
    const start = startCommand(group, context);
    if (start) hook(start, context);
  };
}

/** The same, for groups whose `rayStartParams` may reach Ray. */
export function onParams(hook: StartHook): Hooks["group"] {
  return onStart((start, context) => (start.line === "unused" ? undefined : hook(start, context)));
}

export const paramRef = ({ group }: Start, key: string): Ref => at(group.spec, "rayStartParams", key);

export function groupTitle(group: Group): string {
  if (group.role === "head") return "the head";
  const name = known(() => group.spec.groupName);
  return name === undefined ? "this worker group" : `group ${code(name)}`;
}

/** Whether the Ray release is one whose behaviour these rules describe. */
export function isKnownRay(ray: Version | undefined): boolean {
  return ray !== undefined && ray.atLeast("2.0") && ray.before("2.55");
}

/** What Ray refuses is an error only on a release that is known to refuse it. */
export function onRay(ray: Version | undefined, message: string): Pick<Report, "message" | "severity"> {
  if (isKnownRay(ray)) return { message, severity: "error" };
  const doubt = ray ? `the image runs ${ray.toString()}` : "the image's name doesn't show its release";
  return {
    message: `${message} It is only a warning because this holds for Ray 2.0 to 2.54, and ${doubt}.`,
    severity: "warning",
  };
}

/** The same for a start parameter, which must also be sure to reach `ray start`. */
export function refused(start: Start, message: string): Pick<Report, "message" | "severity"> {
  return start.line === "unknown" ? { message, severity: "warning" } : onRay(start.ray, message);
}
