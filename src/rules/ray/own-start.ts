// A container that starts Ray with its own command.
import { nearest } from "../../data/nearest.js";
import { code } from "../../data/words.js";
import { type Command, programName, textsOf } from "../../model/formats/shell.js";
import { FLAGS } from "../../model/ray/flags.js";
import { imageOf, isStockImage } from "../../model/ray/image.js";
import { GENERATED, joined, scriptIn } from "../../model/ray/launch.js";
import { argumentText } from "../../model/ray/params.js";
import type { StartCommand } from "../../model/ray/start.js";
import type { Context } from "../rule.js";
import { dashboardUse } from "./probes.js";
import { valueFault } from "./start-params.js";

/** A custom image's entry point may be a shell, but `command` replaces it. */
function isMissingShell({ group, container, argv, isOwnCommand }: StartCommand): boolean {
  const [program = ""] = argv;
  const isRunDirectly = Boolean(container.command?.length) || isStockImage(imageOf(group));
  return isOwnCommand && isRunDirectly && (/\S\s+\S/.test(program) || program.includes(GENERATED));
}

function flagFault(name: string, value: string | undefined): string | undefined {
  const flag = FLAGS.get(name);
  // Any other name may be a flag of a release that is not known.
  const meant = flag ? undefined : nearest(name, FLAGS.keys());
  if (meant) return `has no flag ${code(`--${name}`)}, so it exits. Use ${code(`--${meant}`)}.`;
  if (!flag || flag.type === "switch" || value === undefined || /[<{]|__/.test(value)) return undefined;
  const fault = valueFault(flag, value);
  return fault && `rejects ${code(`--${name}=${value}`)} and exits. The value must be ${fault.wanted}.`;
}

export function ownStartFault(start: StartCommand, context: Context): string | undefined {
  if (isMissingShell(start))
    return "KubeRay leaves this command unchanged, and Kubernetes runs it without a shell. The whole line is treated as a program name, so the container never starts. Use `command: [bash, -lc, --]`, and put the line in `args`.";
  if (!start.own) return undefined;
  const { flags, isLast } = start.own;
  const fault = [...flags].map(([name, argument]) => flagFault(name, argumentText(argument))).find(Boolean);
  if (fault) return `This \`ray start\` ${fault}`;
  const isHead = start.group.role === "head";
  if (isHead !== flags.has("head"))
    return isHead
      ? "The head's own `ray start` is missing `--head`, so no cluster is started. Add `--head`."
      : "This worker's own `ray start` has `--head`, so it never joins the cluster. Use `--address=$RAY_ADDRESS` instead.";
  if (!isHead && !flags.has("address"))
    return "This worker's own `ray start` is missing `--address`, so it exits. Add `--address=$RAY_ADDRESS`.";
  if (isLast && !flags.has("block"))
    return start.isOwnCommand
      ? "Without `--block`, this `ray start` returns immediately and the container exits. Add `--block`."
      : "KubeRay doesn't recognise `ray start` when `ray` and `start` are separate items, so it starts Ray a second time, which fails. Remove the command and use `rayStartParams`.";
  const loss = isHead && !start.hasSidecar && !flags.has("dashboard-host") ? dashboardUse(context) : undefined;
  return (
    loss &&
    `Without \`--dashboard-host\`, the dashboard of this \`ray start\` is reachable only inside the head pod, so ${loss}. Add \`--dashboard-host=0.0.0.0\`.`
  );
}

const PLAIN_PROGRAMS = /^(?:|ulimit|umask|echo|set|export|cd|mkdir|cp|chmod|sleep|tail|pip3?|apt-get)$/;

/** A custom image's entry point may start Ray, and so may any program but the plainest. */
export function mayStartRay({ group, argv, line }: StartCommand): boolean {
  if (line !== "unknown" || !imageOf(group)) return true;
  const isOther = (command: Command): boolean => !PLAIN_PROGRAMS.test(programName(textsOf(command)[0]));
  return joined(argv).includes(GENERATED) || scriptIn(argv).commands.some(isOther);
}
