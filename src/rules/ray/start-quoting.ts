import { at, type Ref } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import { intendedObject, jsonObject } from "../../model/formats/python.js";
import { limitRef } from "../../model/kubernetes/containers.js";
import { amountOf } from "../../model/kubernetes/quantity.js";
import { eachEntry, has } from "../../model/kubernetes/unknown.js";
import { ACCELERATORS, devicesOf, isPassedAsGpu, TPU, USUAL_DEVICES } from "../../model/ray/devices.js";
import { FLAGS, isEmptyConfig, RESOURCE_FLAGS } from "../../model/ray/flags.js";
import { GENERATED } from "../../model/ray/launch.js";
import {
  addedAccelerator,
  argumentOf,
  argumentText,
  builtInResource,
  isBoolean,
  operatorReading,
  quotedJson,
} from "../../model/ray/params.js";
import type { StartCommand } from "../../model/ray/start.js";
import { type Context, type RuleFix, type RuleTable, safeFix, set } from "../rule.js";
import { startError } from "../shared/ray-releases.js";
import { onParams } from "../shared/ray-start.js";

const BREAKS = {
  space: "splits it at a space, so `ray start` exits on the extra argument",
  operator: "reads a character in it as an operator, which cuts the line short",
  parenthesis: "rejects the line because of a parenthesis, so Ray never starts",
  "line-break": "ends the line at its line break, so the flags after it are lost",
  unclosed: "finds a quote that is never closed, so Ray never starts",
  braces: "expands its braces into several words",
};

/** The limit for which the operator rewrites `resources`, in single quotes. */
function rewritingLimit(start: StartCommand): Ref | undefined {
  const [limit] = addedAccelerator(start.param("resources"), start.container) ?? [];
  return limit === undefined ? undefined : limitRef(start.container, limit);
}

function requote(start: StartCommand, key: string, written: string): RuleFix | undefined {
  const quoted = quotedJson(intendedObject(written));
  return quoted === undefined ? undefined : safeFix("Put the JSON in single quotes", set(start.paramRef(key), quoted));
}

function checkQuoting(start: StartCommand, key: string, written: string, { report }: Context): void {
  const type = FLAGS.get(key)?.type;
  const argument = argumentOf(start, written);
  if (!type || argument.is === "unknown" || key === "block" || isBoolean(written)) return;
  if (key === "resources" ? rewritingLimit(start) : type === "json" && isEmptyConfig(argumentText(argument))) return;
  const ref = start.paramRef(key);
  const isFatal = argument.is === "broken" && ["space", "unclosed", "parenthesis"].includes(argument.by);
  const severity = isFatal && start.line === "parsed" ? "error" : "warning";
  if (type === "json" && (argument.is === "text" ? !jsonObject(argument.text) : argument.by !== "line-break")) {
    const message = `KubeRay pastes ${code(key)} into a bash line without quoting it. After bash parses this value, it is not a JSON object, so \`ray start\` exits. Put the JSON inside single quotes that are part of the value.`;
    const finding = { at: ref, message, fix: requote(start, key, written) };
    return report(isFatal ? { ...finding, severity } : startError(start, finding));
  }
  if (argument.is === "text") return;
  const advice =
    argument.by === "line-break" ? "Write the value on one line." : "Add single quotes as part of the value.";
  const message = `KubeRay pastes ${code(key)} into a bash line without quoting it, and bash ${BREAKS[argument.by]}. ${advice}`;
  report({ at: ref, message, severity, fix: type === "json" ? requote(start, key, written) : undefined });
}

/** The field that puts quotes, or a value with spaces, into the generated line. */
function quotedSource(start: StartCommand, { kuberay }: Context): Ref | undefined {
  const { spec } = start.group;
  const needsShell = (value: string): boolean => /^["']|\\"|\s/.test(value.trim()) && !/\s--/.test(value);
  const sources: Ref[] = [];
  eachEntry(spec.rayStartParams, (key, value) => needsShell(value) && sources.push(start.paramRef(key)));
  eachEntry(spec.resources, (name) => builtInResource(name) ?? sources.push(at(spec, "resources", name)));
  return sources[0] ?? (kuberay.version.atLeast("1.3") ? rewritingLimit(start) : undefined);
}

function amountFault(name: string, amount: unknown): string | undefined {
  const flag = RESOURCE_FLAGS.get(name);
  if (typeof amount === "number" && amount < 0)
    return `The amount of ${code(name)} is negative, so \`ray start\` exits.`;
  if (flag)
    return `${code(name)} is not a custom resource, so \`ray start\` exits. Use the start parameter ${code(flag)}.`;
  if (typeof amount === "boolean" || (Number.isInteger(amount) && Number(amount) >= 0)) return undefined;
  return `The amount of ${code(name)} is invalid: a node offers only whole amounts. \`ray start\` rejects it and exits. Use a whole number; tasks can still request a fraction.`;
}

export const rayStartQuoting: RuleTable = {
  title: "Custom resources, and quoting in the start line",
  references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
  rules: [
    {
      id: "ray/start-param-quoting",
      severity: "error",
      summary: "The shell breaks a start parameter",
      explanation:
        "The operator pastes `--key=value` into a bash line without quoting it. The YAML quotes are already removed at that point, so JSON and any value with spaces require a second pair inside the value. The group's `resources` field, in KubeRay 1.5 and later, needs no extra quotes.",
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
        "The shell doesn't interpret quotes that come out of a variable. If the generated line contains quotes, for example around `resources`, `ray start` gets them as text and exits. In double quotes, the whole line is treated as a program name. `eval` reads the line as the operator intended.",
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
        const ref = start.argvRef(index);
        const evaluated = `eval "$${GENERATED}"`;
        const [before = "", after, ...more] = (start.argv[index] ?? "").split(word.raw);
        const fixed = before.endsWith("exec ")
          ? `${before.slice(0, -"exec ".length)}eval "exec $${GENERATED}"`
          : before + evaluated;
        const outcome = isQuoted
          ? "In double quotes, the whole generated line is treated as a program name"
          : "The generated line contains a quoted value, but the shell treats quotes from a variable as plain text";
        context.report({
          at: ref,
          // The operator's own line follows a command that it has not been told to leave alone.
          severity: start.isOwnCommand ? "error" : "warning",
          message: `${outcome}. Ray fails to start. Use ${code(evaluated)}.`,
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
      summary: "A custom resource has a name or an amount that Ray rejects",
      explanation:
        "`CPU`, `GPU`, `memory` and `object_store_memory` have their own start parameters and must not appear in the `resources` parameter. The amounts that a node offers must be whole numbers.",
      references: ["ray:python/ray/_private/parameter.py", "ray:python/ray/_private/resource_and_label_spec.py"],
      example: { in: "worker", bad: 'resources:\n  licence: "0.5"', good: 'resources:\n  licence: "1"' },
      group: onParams((start, { report }) => {
        const { spec } = start.group;
        eachEntry(spec.resources, (name, quantity) => {
          const amount = amountOf(quantity);
          // The operator rounds the built-in ones up.
          const passed = amount !== undefined && builtInResource(name) ? Math.ceil(amount) : amount;
          const message =
            passed !== undefined && (passed < 0 || !builtInResource(name)) ? amountFault(name, passed) : undefined;
          if (message) report(startError(start, { at: at(spec, "resources", name), message }));
        });
        const message = Object.entries(jsonObject(start.paramText("resources")) ?? {})
          .map(([name, amount]) => amountFault(name, amount))
          .find(Boolean);
        if (message) report(startError(start, { at: start.paramRef("resources"), message }));
      }),
    },
    {
      id: "ray/resources-hide-devices",
      severity: "warning",
      summary: "Escaped quotes in `resources` hide device limits from the operator, so Ray may miscount devices",
      explanation:
        "The operator cannot read a `resources` parameter whose quotes are escaped with backslashes, and then derives nothing from the container's GPU, TPU or Neuron limits. Ray counts whole NVIDIA or AMD GPUs and TPUs itself, so this is reported only for other devices, such as MIG slices and Neuron cores, and for GPUs in a privileged container, which sees all GPUs of its node. JSON in single quotes works for the shell, the operator and the autoscaler.",
      example: {
        in: "worker",
        bad: 'rayStartParams:\n  resources: \'"{\\"licence\\": 1}"\'\ntemplate:\n  spec:\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0-gpu\n        securityContext: {privileged: true}\n        resources:\n          limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}',
        good: 'rayStartParams:\n  resources: "\'{\\"licence\\": 1}\'"\ntemplate:\n  spec:\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0-gpu\n        securityContext: {privileged: true}\n        resources:\n          limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}',
      },
      group: onParams((start, { kuberay, report }) => {
        const written = start.param("resources");
        const resources = jsonObject(start.paramText("resources"));
        if (written === undefined || !resources || operatorReading(written) || kuberay.version.before("1.3")) return;
        const lost = devicesOf(start.container).filter(({ name }) =>
          isPassedAsGpu(name, kuberay.version)
            ? !start.hasParam("num-gpus")
            : ACCELERATORS.has(name) && !has(resources, ACCELERATORS.get(name) ?? ""),
        );
        // A pod always takes all of its node's TPUs.
        const seesMore = (name: string): boolean =>
          name !== TPU && start.container.securityContext?.privileged === true;
        if (!lost.some(({ name }) => seesMore(name) || !USUAL_DEVICES.includes(name))) return;
        const names = lost.slice(0, 3).map(({ name }) => name);
        report({
          at: start.paramRef("resources"),
          message: `KubeRay cannot read the escaped quotes in \`resources\`, so it doesn't pass the ${listed(names.map(code))} limit to Ray. Ray detects the devices itself, and may find a different number. Put the JSON in single quotes.`,
          also: names.map((name) => ({ at: limitRef(start.container, name), message: "Ray doesn't get this limit." })),
          fix: requote(start, "resources", written),
        });
      }),
    },
  ],
};
