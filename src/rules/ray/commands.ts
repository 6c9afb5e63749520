import { at, type Ref } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import { type Command, openingOf, programName, readScript, scriptIndexOf, textsOf } from "../../model/formats/shell.js";
import { OVERWRITE_COMMAND } from "../../model/kuberay/metadata.js";
import { known } from "../../model/kubernetes/unknown.js";
import { isBareImage, isHelperImage, misplacedRayContainer } from "../../model/ray/containers.js";
import { imageOf } from "../../model/ray/image.js";
import { GENERATED, joined } from "../../model/ray/launch.js";
import type { StartCommand } from "../../model/ray/start.js";
import { type RuleTable, safeFix, set } from "../rule.js";
import { onStart } from "../shared/ray-start.js";
import { mayStartRay, ownStartFault } from "./own-start.js";

const NEVER_ENDS =
  /^(?:sleep (?:inf|infinity|\d{4,}s?|\d+[hd])|tail (?:-\S+ )?-[fF]|while (?:true|:)|jupyter[ -](?:lab|notebook|server)|uvicorn|gunicorn|vllm serve|serve run|streamlit run|sshd -D|(?:flask|fastapi) run|mlflow server|tensorboard|python3? -m (?:http\.server|jupyterlab|uvicorn|vllm\.entrypoints\.\S*api_server))(?= |$)/;
const NEEDS_RAY = /^(?:serve (?:deploy|run|start|status)|ray (?:job submit|status|list))(?= |$)/;
/** Commands that make no difference when they lose their arguments. */
const HARMLESS = /^(?:ulimit|echo|set|true|:)$/;
/** The operator's own defaults, which people repeat without needing them. */
const IDLE_PARAMS = new Set(["block", "dashboard-host"]);

function commandRef({ container }: StartCommand): Ref {
  return at(container, container.command?.length ? "command" : "args");
}

/** Whether the operator puts the container's command before its own `ray start`. */
const runsFirst = ({ argv, isOwnCommand, line }: StartCommand): boolean =>
  argv.length > 0 && !isOwnCommand && line === "parsed";

/** The first command of a `bash -c` script, where joining the items makes bash run only its first word. */
function truncatedCommand({ argv }: StartCommand): { index: number; program: string } | undefined {
  const index = scriptIndexOf(argv);
  if (index === undefined) return undefined;
  const [first, second] = readScript(argv[index] ?? "").commands[0]?.words ?? [];
  return first && second && !HARMLESS.test(first.text)
    ? { index, program: programName(first.text.split("=")[0]) }
    : undefined;
}

/** The commands that run to their end before Ray starts, also those in a quoted `bash -c` script. */
function foregroundOf(text: string): Command[] {
  const { commands } = readScript(text);
  // What an `&` sends to the background may be a whole list or loop before it.
  return commands.slice(commands.findLastIndex(({ end }) => end === "&") + 1);
}

function obstacleOf(start: StartCommand): string | undefined {
  const commands = foregroundOf(joined(start.argv)).flatMap((command) => {
    const texts = textsOf(command);
    const index = scriptIndexOf(texts);
    return index === undefined ? [command] : foregroundOf(texts[index] ?? "");
  });
  const canLeaveLoop = commands.some((command) => textsOf(command)[0] === "break");
  for (const command of commands) {
    const opening = openingOf(command);
    const [needing, endless] = [NEEDS_RAY.exec(opening)?.[0], NEVER_ENDS.exec(opening)?.[0]];
    if (needing && !command.words.some(({ text }) => text.startsWith("--address")))
      return `${code(needing)} finds no cluster to connect to. Run it from a \`postStart\` hook that waits for Ray, or use a RayJob or RayService.`;
    if (endless && !(canLeaveLoop && endless.startsWith("while")))
      return `${code(endless)} keeps Ray from starting. Remove it, or move it to a sidecar.`;
  }
  // A custom image's program may start Ray itself.
  if (!imageOf(start.group) || joined(start.argv).includes(GENERATED)) return undefined;
  // Earlier in a script, either may be in a branch. An `exec` with a redirection may only reopen the shell's output.
  const last = readScript(joined(start.argv)).commands.findLast(({ words }) => words.length > 0);
  const [word, operand] = last?.redirections.length === 0 ? last.words.map(({ raw }) => raw) : [];
  const isGuard = commands.some(({ end }) => end === "||");
  return (word === "exec" && operand !== undefined) || (word === "exit" && !isGuard)
    ? `its ${code(word)} exits the shell before Ray starts. Remove it, unless the command starts Ray itself.`
    : undefined;
}

/** What keeps bash from running a command that is appended to the container's. */
function openEndingOf({ argv }: StartCommand): string | undefined {
  const { commands, stop } = readScript(joined(argv));
  if (stop) return { comment: "a comment", unclosed: "an unclosed quote", "here-document": undefined }[stop];
  const end = commands.at(-2)?.end;
  if (end === undefined || end === ")" || commands.at(-1)?.words.length) return undefined;
  return end === "\n" ? "a line break" : code(end);
}

export const rayCommands: RuleTable = {
  title: "The Ray container and its command",
  references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
  rules: [
    {
      id: "ray/container-not-first",
      severity: "error",
      summary: "A sidecar is listed before the Ray container",
      explanation:
        "The operator treats the first container as the Ray container, whatever its name: it gets `ray start`, the probes and the environment. This is an error if the first image is a well-known helper such as Fluent Bit or nginx, and a warning if only the names suggest the mistake.",
      references: ["kuberay:ray-operator/controllers/ray/utils/constant.go"],
      example: {
        in: "workerPod",
        bad: "containers:\n  - name: logs\n    image: fluent/fluent-bit:3.2.10\n  - name: ray-worker\n    image: rayproject/ray:2.56.0",
        good: "containers:\n  - name: ray-worker\n    image: rayproject/ray:2.56.0\n  - name: logs\n    image: fluent/fluent-bit:3.2.10",
      },
      pod({ group, spec }, { report }) {
        const [first] = spec.containers;
        const ray = group && misplacedRayContainer(spec);
        if (!first || !ray) return;
        // With its own command, the later container may start Ray by itself.
        const isCertain = isHelperImage(first) && known(() => !ray.command && !ray.args);
        report({
          at: at(first, "name"),
          severity: isCertain ? "error" : "warning",
          message: `KubeRay runs \`ray start\` in the first container, which is ${code(first.name)} and not ${code(ray.name)}, so Ray never starts. List ${code(ray.name)} first.`,
          also: [{ at: at(ray, "name"), message: "The Ray container." }],
        });
      },
    },
    {
      id: "ray/image-without-ray",
      severity: "warning",
      summary: "The Ray container's image has no `ray` command",
      explanation:
        "The operator installs nothing: it runs `ray start` in the image, and a plain base image such as `python`, `ubuntu` or `nvidia/cuda` doesn't have that command. A container with its own command or mount may get Ray from there, and is not reported.",
      example: { in: "workerContainer", bad: "image: python:3.11-slim", good: "image: rayproject/ray:2.56.0" },
      group: onStart(({ container, isPlain }, { report }) => {
        if (!isBareImage(container) || !isPlain || container.volumeMounts?.length) return;
        report({
          at: at(container, "image"),
          message: `KubeRay runs \`ray start\` in this container, but ${code(container.image ?? "")} doesn't contain Ray, so the container exits. Use an image with Ray, such as \`rayproject/ray\`.`,
        });
      }),
    },
    {
      id: "ray/command-before-start",
      severity: "warning",
      summary: "The container's command never finishes, or requires a running Ray",
      explanation:
        "Unless it contains `ray start`, the Ray container's `command` and `args` run first, and Ray starts when they have finished. So a server, `sleep infinity` or a final `exec` keeps Ray from starting, and `serve deploy` or `ray job submit` finds no cluster.",
      example: { in: "headContainer", bad: "command: [sleep, infinity]", good: "command: [mkdir, -p, /tmp/cache]" },
      group: onStart((start, { report }) => {
        const obstacle = runsFirst(start) && !truncatedCommand(start) ? obstacleOf(start) : undefined;
        if (obstacle)
          report({
            at: commandRef(start),
            message: `KubeRay runs this command before \`ray start\`, so ${obstacle}`,
            also: [{ at: at(start.container, "args"), message: "Its arguments." }],
          });
      }),
    },
    {
      id: "ray/command-joined",
      severity: "warning",
      summary: "The container's command breaks when the operator joins it to `ray start`",
      explanation:
        "The operator joins `command` and `args` with spaces, without quoting them, and appends `&& ulimit …; ray start …`. A script after `bash -c` loses its grouping, so only its first word reaches that shell. After a final line break, `;`, `&` or comment, the appended part is a syntax error or is never read. Flags alone in `args` reach neither `ray start` nor the image's entry point.",
      example: {
        in: "workerContainer",
        bad: "command: [bash, -c, mkdir -p /tmp/cache]",
        good: "args: [mkdir -p /tmp/cache]",
      },
      group: onStart((start, { report }) => {
        if (!runsFirst(start)) return;
        if (start.argv[0]?.startsWith("--"))
          return report({
            at: start.argvRef(0),
            message:
              "KubeRay replaces the image's entry point and runs `args` as a shell command before `ray start`, so these flags reach no program. Put Ray's flags in `rayStartParams`.",
            offending: "flags",
          });
        const truncated = truncatedCommand(start);
        if (truncated)
          return report({
            at: start.argvRef(truncated.index),
            message: `KubeRay joins \`command\` and \`args\` without quoting them, so this shell runs ${code(truncated.program)} without its arguments. KubeRay supplies a shell itself: specify only the script, without a final line break.`,
            offending: truncated.program,
          });
        const ending = openEndingOf(start);
        if (!ending || obstacleOf(start)) return;
        const index = start.argv.length - 1;
        const item = start.argv[index] ?? "";
        const ref = start.argvRef(index);
        report({
          at: ref,
          message: `KubeRay appends \`&& … ray start\` to this command. The command ends with ${ending}, so bash cannot run the appended part and Ray never starts. End it with a complete command${ending === "a line break" ? ", for example by using a `|-` block" : ""}.`,
          fix: ending === "a line break" ? safeFix("Remove the final line break", set(ref, item.trimEnd())) : undefined,
          offending: ending,
        });
      }),
    },
    {
      id: "ray/own-start-command",
      severity: "warning",
      summary: "A command that replaces the operator's doesn't start Ray correctly",
      explanation: `The operator leaves a command unchanged if it contains \`ray start\`, or if \`${OVERWRITE_COMMAND}\` is \`"true"\`; on the resource, that annotation covers every group. The command must then start Ray itself and keep running: with \`--block\`, with \`--head\` or \`--address\`, and in a RayJob or RayService with \`--dashboard-host\`. It runs without a shell unless it starts one.`,
      example: {
        in: "workerContainer",
        bad: "command: [bash, -c, ray start --address=$RAY_ADDRESS]",
        good: "command: [bash, -c, ray start --address=$RAY_ADDRESS --block]",
      },
      group: onStart((start, context) => {
        const { report } = context;
        const message = ownStartFault(start, context);
        if (message) return report({ at: start.argvRef(scriptIndexOf(start.argv) ?? 0), message, offending: message });
        if (!start.isOwnCommand || mayStartRay(start)) return;
        report({
          at: start.argv.length > 0 ? commandRef(start) : at(start.container, "name"),
          message: `With ${code(OVERWRITE_COMMAND)}, KubeRay adds no \`ray start\`, and this container doesn't run it either. Ray never starts. End its command with ${code(`eval "$${GENERATED}"`)}.`,
        });
      }),
    },
    {
      id: "ray/start-params-unused",
      severity: "warning",
      summary: "`rayStartParams` has no effect when the container runs its own `ray start`",
      explanation: `When the command contains \`ray start\`, the operator only puts its generated line into \`$${GENERATED}\`. Start parameters that the command doesn't repeat never reach Ray.`,
      example: {
        in: "worker",
        bad: `rayStartParams:\n  num-cpus: "1"\ntemplate:\n  spec:\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0\n        command: [bash, -c, ray start --address=$RAY_ADDRESS --block]`,
        good: 'rayStartParams:\n  num-cpus: "1"',
      },
      group: onStart((start, context) => {
        const { own } = start;
        if (!own || ownStartFault(start, context)) return;
        const unused = start.paramKeys.filter((key) => !IDLE_PARAMS.has(key) && !own.flags.has(key));
        const [first] = unused;
        if (first === undefined) return;
        context.report({
          at: start.paramRef(first),
          message: `The container runs its own \`ray start\`, which never gets ${listed(unused.slice(0, 4).map(code))}. Add the flags to that command, or run ${code(`eval "$${GENERATED}"`)} instead.`,
          also: [{ at: commandRef(start), message: "The container's own command." }],
        });
      }),
    },
  ],
};
