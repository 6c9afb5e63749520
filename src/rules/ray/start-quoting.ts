import { at, type Ref } from "../../data/ref.js";
import type { ValueMap } from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import { amountOf } from "../../model/kubernetes/quantity.js";
import { eachEntry, has } from "../../model/kubernetes/unknown.js";
import { ACCELERATORS, devicesOf, isGpuName, limitOf, limitRef } from "../../model/ray/containers.js";
import {
  argumentOf,
  FLAGS,
  flagText,
  intendedObject,
  isWord,
  jsonObject,
  paramOf,
  quotedJson,
} from "../../model/ray/flags.js";
import { argvRef, GENERATED, onParams, paramRef, refused, type Start } from "../../model/ray/start.js";
import { type Context, type RuleFix, type RuleTable, safeFix, set } from "../rule.js";

const BUILT_IN = new Map([
  ["CPU", "num-cpus"],
  ["GPU", "num-gpus"],
  ["memory", "memory"],
  ["object_store_memory", "object-store-memory"],
]);

/** Without a count, `ray start` asks the driver, which shows a container the devices that it was given. */
const COUNTED_BY_RAY = new Set(["nvidia.com/gpu", "amd.com/gpu", "google.com/tpu"]);

const BREAKS = {
  space: "splits it at a space, so `ray start` exits on the extra argument",
  operator: "takes a character in it for an operator, which cuts the line short",
  "line-break": "ends the line at its line break, so the flags after it are lost",
  unclosed: "finds a quote that is never closed, so Ray never starts",
  braces: "expands its braces into several words",
};

/** `resources` as the operator reads it: it trims quotes from both ends, and undoes no escapes. */
function operatorReading(start: Start): ValueMap | undefined {
  const written = paramOf(start, "resources") ?? "{}";
  const [from, to] = [written.indexOf("{"), written.lastIndexOf("}") + 1];
  return /^['"` ]*$/.test(written.slice(0, from) + written.slice(to)) ? jsonObject(written.slice(from, to)) : undefined;
}

/** The limit for which the operator writes `resources` anew, in single quotes. */
function rewritingLimit(start: Start): Ref | undefined {
  const resources = operatorReading(start);
  if (!resources || Object.values(ACCELERATORS).some((name) => has(resources, name))) return undefined;
  const device = Object.keys(ACCELERATORS).find((name) => limitOf(start.container, name));
  return device === undefined ? undefined : limitRef(start.container, device);
}

function requote(start: Start, key: string, written: string): RuleFix | undefined {
  const quoted = quotedJson(intendedObject(written));
  return quoted === undefined ? undefined : safeFix("Put the JSON in single quotes", set(paramRef(start, key), quoted));
}

function checkQuoting(start: Start, key: string, written: string, { report }: Context): void {
  const type = FLAGS.get(key)?.type;
  const argument = argumentOf(start, written);
  if (!type || argument.is === "unknown" || key === "block" || isWord(written, "true") || isWord(written, "false"))
    return;
  if (key === "resources" && rewritingLimit(start)) return;
  const ref = paramRef(start, key);
  const isFatal = argument.is === "broken" && (argument.by === "space" || argument.by === "unclosed");
  const severity = isFatal && start.line === "parsed" ? "error" : "warning";
  if (type === "json" && (argument.is === "text" ? !jsonObject(argument.text) : argument.by !== "line-break")) {
    const message = `KubeRay pastes ${code(key)} into a bash line as it is, and what bash leaves of this value is not a JSON object, so \`ray start\` exits. Write JSON inside single quotes that are part of the value.`;
    return report({
      at: ref,
      fix: requote(start, key, written),
      ...(isFatal ? { message, severity } : refused(start, message)),
    });
  }
  if (argument.is === "text") return;
  const advice =
    argument.by === "line-break" ? "Write it on one line." : "Put it inside single quotes that are part of the value.";
  const message = `KubeRay pastes ${code(key)} into a bash line as it is, and bash ${BREAKS[argument.by]}. ${advice}`;
  report({ at: ref, message, severity, fix: type === "json" ? requote(start, key, written) : undefined });
}

/** The field that puts quotes, or a value with spaces, into the generated line. */
function quotedSource(start: Start, { kuberay }: Context): Ref | undefined {
  const { spec } = start.group;
  const needsShell = (value: string): boolean => /^["']|\\"|\s/.test(value.trim()) && !/\s--/.test(value);
  const sources: Ref[] = [];
  eachEntry(spec.rayStartParams, (key, value) => needsShell(value) && sources.push(paramRef(start, key)));
  eachEntry(spec.resources, (name) => {
    const lower = name.toLowerCase();
    if (lower !== "cpu" && lower !== "memory" && !isGpuName(lower, kuberay.version))
      sources.push(at(spec, "resources", name));
  });
  return sources[0] ?? (kuberay.version.atLeast("1.3") ? rewritingLimit(start) : undefined);
}

function amountFault(name: string, amount: unknown): string | undefined {
  const flag = BUILT_IN.get(name);
  if (flag)
    return `${code(name)} is not a custom resource, so \`ray start\` exits. Use the start parameter ${code(flag)}.`;
  if (typeof amount === "boolean" || (Number.isInteger(amount) && Number(amount) >= 0)) return undefined;
  return `A node offers only whole amounts, and that of ${code(name)} is not one, so \`ray start\` exits. Write a whole number; tasks may still ask for a fraction.`;
}

export const rayStartQuoting: RuleTable = {
  title: "Custom resources, and quoting in the start line",
  rules: [
    {
      id: "ray/start-param-quoting",
      severity: "error",
      summary: "The shell breaks a start parameter",
      explanation:
        "The operator pastes `--key=value` into a bash line without quoting it. YAML's quotes are gone by then, so JSON and anything with spaces needs a second pair inside the value. From KubeRay 1.5 the group's own `resources` field needs none.",
      example: {
        in: "worker",
        bad: "rayStartParams:\n  resources: '{\"licence\": 2}'",
        good: 'rayStartParams:\n  resources: "\'{\\"licence\\": 2}\'"',
      },
      group: onParams((start, context) =>
        eachEntry(start.group.spec.rayStartParams, (key, written) => checkQuoting(start, key, written, context)),
      ),
    },
    {
      id: "ray/generated-command-needs-eval",
      severity: "error",
      summary: "`$KUBERAY_GEN_RAY_START_CMD` is run without `eval`",
      explanation:
        "The shell doesn't interpret quotes that come out of a variable. Where the generated line has any, such as around `resources`, `ray start` gets them as text and exits. In double quotes the whole line is taken for a program's name. `eval` reads the line as the operator meant it.",
      example: {
        in: "worker",
        bad: 'resources:\n  licence: "2"\ntemplate:\n  metadata:\n    annotations:\n      ray.io/overwrite-container-cmd: "true"\n  spec:\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0\n        command: [bash, -c, $KUBERAY_GEN_RAY_START_CMD]',
        good: 'resources:\n  licence: "2"\ntemplate:\n  metadata:\n    annotations:\n      ray.io/overwrite-container-cmd: "true"\n  spec:\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0\n        command: [bash, -c, eval "$KUBERAY_GEN_RAY_START_CMD"]',
      },
      group: onParams((start, context) => {
        if (!start.expansion) return;
        const { index, word } = start.expansion;
        const isQuoted = word.raw.startsWith('"');
        const source = isQuoted ? undefined : quotedSource(start, context);
        if (!isQuoted && !source) return;
        const ref = argvRef(start, index);
        const evaluated = `eval "$${GENERATED}"`;
        const [before = "", after, ...more] = (start.argv[index] ?? "").split(word.raw);
        const fixed = before.endsWith("exec ")
          ? `${before.slice(0, -"exec ".length)}eval "exec $${GENERATED}"`
          : before + evaluated;
        const outcome = isQuoted
          ? "In double quotes the whole generated line is taken for a program's name"
          : "The generated line holds a quoted value, and the shell leaves quotes that come out of a variable as text";
        context.report({
          at: ref,
          // The operator's own line follows a command that it has not been told to leave alone.
          severity: start.isOwnCommand ? "error" : "warning",
          message: `${outcome}, so this fails to start Ray. Write ${code(evaluated)}.`,
          also: source && [{ at: source, message: "This puts quotes into the generated line." }],
          fix:
            after !== undefined && more.length === 0 ? safeFix("Run it with eval", set(ref, fixed + after)) : undefined,
          offending: GENERATED,
        });
      }),
    },
    {
      id: "ray/custom-resource-invalid",
      severity: "error",
      summary: "A custom resource has a name or an amount that Ray refuses",
      explanation:
        "`CPU`, `GPU`, `memory` and `object_store_memory` have start parameters of their own and may not appear in the `resources` parameter. The amounts that a node offers are whole numbers.",
      example: { in: "worker", bad: 'resources:\n  licence: "0.5"', good: 'resources:\n  licence: "1"' },
      group: onParams((start, { kuberay, report }) => {
        const { spec } = start.group;
        eachEntry(spec.resources, (name, quantity) => {
          const ref = at(spec, "resources", name);
          const amount = amountOf(quantity);
          const lower = name.toLowerCase();
          const isCustom = lower !== "cpu" && lower !== "memory" && !isGpuName(lower, kuberay.version);
          const message = isCustom && amount !== undefined ? amountFault(name, amount) : undefined;
          if (message) report({ at: ref, ...refused(start, message) });
        });
        const message = Object.entries(jsonObject(flagText(start, "resources")) ?? {})
          .map(([name, amount]) => amountFault(name, amount))
          .find(Boolean);
        if (message) report({ at: paramRef(start, "resources"), ...refused(start, message) });
      }),
    },
    {
      id: "ray/resources-hide-devices",
      severity: "warning",
      summary: "Escaped quotes in `resources` keep the operator from passing on devices that Ray may miscount",
      explanation:
        "The operator cannot read a `resources` parameter whose quotes are escaped with backslashes, and then derives nothing from the container's GPU, TPU or Neuron limits. Ray counts whole NVIDIA or AMD GPUs and TPUs itself, so this is reported only for other devices, such as MIG slices and Neuron cores, and for GPUs in a privileged container, which sees all of its node's. JSON in single quotes suits the shell, the operator and the autoscaler.",
      example: {
        in: "worker",
        bad: 'rayStartParams:\n  resources: \'"{\\"licence\\": 1}"\'\ntemplate:\n  spec:\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0-gpu\n        securityContext: {privileged: true}\n        resources:\n          limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}',
        good: 'rayStartParams:\n  resources: "\'{\\"licence\\": 1}\'"\ntemplate:\n  spec:\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0-gpu\n        securityContext: {privileged: true}\n        resources:\n          limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}',
      },
      group: onParams((start, { kuberay, report }) => {
        const written = paramOf(start, "resources");
        const resources = jsonObject(flagText(start, "resources"));
        if (written === undefined || !resources || operatorReading(start) || kuberay.version.before("1.3")) return;
        const accelerators = new Map(Object.entries(ACCELERATORS));
        const lost = devicesOf(start.container).filter(({ name }) =>
          isGpuName(name, kuberay.version)
            ? !has(start.group.spec.rayStartParams, "num-gpus")
            : accelerators.has(name) && !has(resources, accelerators.get(name) ?? ""),
        );
        // A pod always takes all of its node's TPUs.
        const seesMore = (name: string): boolean =>
          name !== "google.com/tpu" && start.container.securityContext?.privileged === true;
        if (!lost.some(({ name }) => seesMore(name) || !COUNTED_BY_RAY.has(name))) return;
        report({
          at: paramRef(start, "resources"),
          message: `KubeRay cannot read the escaped quotes in \`resources\`, and then doesn't tell Ray of the ${listed(lost.slice(0, 3).map(({ name }) => code(name)))} limit. Ray is left to detect the devices, and may find another number. Put the JSON in single quotes.`,
          also: lost
            .slice(0, 3)
            .map(({ name }) => ({ at: limitRef(start.container, name), message: "This limit is not passed on." })),
          fix: requote(start, "resources", written),
        });
      }),
    },
  ],
};
