// Hooks and reports for the rules about how Ray starts.
import { code } from "../../data/words.js";
import type { Group } from "../../model/kuberay/views.js";
import { known } from "../../model/kubernetes/unknown.js";
import { type StartCommand, startCommand } from "../../model/ray/start.js";
import { type Context, type Hooks, type RuleFix, set, unsafeFix } from "../rule.js";

type StartHook = (start: StartCommand, context: Context) => void;

/** A `group` hook that gets the group's start command. */
export function onStart(hook: StartHook): Hooks["group"] {
  return (group, context) => {
    const start = startCommand(group);
    if (start) hook(start, context);
  };
}

/** The same, for groups whose `rayStartParams` may reach Ray. */
export function onParams(hook: StartHook): Hooks["group"] {
  return onStart((start, context) => (start.line === "unused" ? undefined : hook(start, context)));
}

export function groupTitle(group: Group): string {
  if (group.role === "head") return "the head";
  const name = known(() => group.spec.groupName);
  return name === undefined ? "this worker group" : `group ${code(name)}`;
}

/** Where to tell Ray of a group's GPUs. */
export function gpuCountAdvice(start: StartCommand, count: number): { field: string; fix?: RuleFix } {
  if (start.group.spec.resources) return { field: "`GPU` in the group's `resources`" };
  const fix = unsafeFix("Set the number of GPUs", set(start.paramRef("num-gpus"), String(count)));
  return { field: "`num-gpus` in `rayStartParams`", fix };
}

/** Whether the container's own command may change what its image has. */
export const installsPackages = ({ argv }: StartCommand): boolean =>
  argv.some((item) => /\b(?:pip3?|conda|uv)\b/.test(item));
