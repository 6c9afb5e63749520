import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { Pod } from "../../model/kuberay/views.js";
import type { EnvVar } from "../../model/kubernetes/generated/kubernetes-types.js";
import { DATA_KEY, NAME_PREFIX, SUBDOMAIN, type Syntax } from "../../model/kubernetes/syntaxes.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { type RuleTable, set, unsafeFix } from "../rule.js";
import { type Checks, invalid } from "../shared/checks.js";
import { inContainers } from "../shared/hooks.js";
import { checkFieldRef, checkResourceFieldRef } from "./downward-api.js";

const SOURCES = ["secretKeyRef", "configMapKeyRef", "fieldRef", "resourceFieldRef"] as const;
const VALID_NAME = /^[ -<>-~]+$/;

/** Kubernetes checks these as it does a `generateName`, so a trailing hyphen passes. */
const SOURCE_NAME: Syntax = { ...SUBDOMAIN, fault: NAME_PREFIX.fault };

function checkName(variable: EnvVar, check: Checks): void {
  const [{ name }, ref] = [variable, at(variable, "name")];
  if (VALID_NAME.test(name)) return;
  if (!name) return check.required(variable, "name", "The variable");
  const split = name.indexOf("=");
  if (split < 0)
    return check.reject(ref, invalid(name, "variable name", "must contain only printable ASCII characters"));
  // What follows the sign is a value, which messages must not show.
  const [meant, value] = [name.slice(0, split), name.slice(split + 1)];
  const isAssignment = meant !== "" && known(() => !variable.value && !variable.valueFrom);
  check.reject(ref, `The name of the variable ${code(meant)} contains an equals sign`, {
    offending: meant,
    advice: "Put the name in `name` and the value in `value`.",
    fix: isAssignment
      ? unsafeFix("Split it into `name` and `value`", set(ref, meant), set(at(variable, "value"), value))
      : value === "" && meant !== ""
        ? unsafeFix("Remove the equals sign", set(ref, meant))
        : undefined,
  });
}

function checkSource(variable: Omit<EnvVar, "name">, check: Checks): void {
  const source = variable.valueFrom;
  if (!source) return;
  if (known(() => variable.value))
    return check.reject(at(variable, "valueFrom"), "The variable has both `value` and `valueFrom`", {
      advice: "Keep only one of them.",
      also: [{ at: at(variable, "value"), message: "The value" }],
    });
  // `fileKeyRef` depends on a feature gate of Kubernetes.
  if (!has(source, "fileKeyRef")) check.exactlyOne(source, SOURCES, "`valueFrom`");
  check.syntax(source.secretKeyRef, "name", SUBDOMAIN, "Secret name", "required");
  check.syntax(source.secretKeyRef, "key", DATA_KEY, "Secret key", "rejected");
  check.syntax(source.configMapKeyRef, "name", SUBDOMAIN, "ConfigMap name", "required");
  check.syntax(source.configMapKeyRef, "key", DATA_KEY, "ConfigMap key", "rejected");
  checkFieldRef(source.fieldRef, "variable", check);
  checkResourceFieldRef(source.resourceFieldRef, check);
}

/** The settings that the operator turns into variables of the head. */
function checkGeneratedVariables({ group }: Pod, check: Checks): void {
  if (group?.role !== "head") return;
  const { spec } = group.cluster;
  each(["redisPassword", "redisUsername"] as const, (key) => {
    const credential = spec.gcsFaultToleranceOptions?.[key];
    if (credential) checkSource(credential, check);
  });
  if (spec.authOptions?.mode === "token") check.syntax(spec.authOptions, "secretName", SUBDOMAIN, "Secret name");
}

export const podEnv: RuleTable = {
  title: "Environment variables",
  references: ["kubernetes:pkg/apis/core/validation/validation.go"],
  rules: [
    {
      id: "pod/invalid-env-name",
      severity: "error",
      summary: "A variable's name is empty or contains an equals sign",
      explanation:
        "A name can contain any printable ASCII character except `=`. Docker's `NAME=value` form doesn't work.",
      example: {
        in: "headContainer",
        bad: "env:\n  - name: MODE=fast",
        good: "env:\n  - name: MODE\n    value: fast",
      },
      ...inContainers(({ spec }, check) => each(spec.env, (variable) => checkName(variable, check))),
    },
    {
      id: "pod/invalid-env-source",
      severity: "error",
      summary: "A variable's `valueFrom` is invalid, or is set together with `value`",
      explanation:
        "A variable has either a `value` or exactly one source. A Secret or ConfigMap reference requires a valid name and key. `fieldRef` and `resourceFieldRef` support only a few fields. The same applies to `autoscalerOptions.env` and to the Redis credentials in `gcsFaultToleranceOptions`, which become variables of the head.",
      example: {
        in: "headContainer",
        bad: "env:\n  - name: POD_IP\n    valueFrom:\n      fieldRef:\n        fieldPath: status.podIp",
        good: "env:\n  - name: POD_IP\n    valueFrom:\n      fieldRef:\n        fieldPath: status.podIP",
      },
      ...inContainers(
        ({ spec }, check) => each(spec.env, (variable) => checkSource(variable, check)),
        checkGeneratedVariables,
      ),
    },
    {
      id: "pod/invalid-env-from",
      severity: "error",
      summary: "An `envFrom` item doesn't refer to exactly one Secret or ConfigMap",
      explanation:
        "Each item must have either `secretRef` or `configMapRef`, with a valid name. A missing dash puts both into one item.",
      example: {
        in: "headContainer",
        bad: "envFrom:\n  - secretRef: {name: tokens}\n    configMapRef: {name: settings}",
        good: "envFrom:\n  - secretRef: {name: tokens}\n  - configMapRef: {name: settings}",
      },
      ...inContainers(({ spec }, check) =>
        each(spec.envFrom, (source) => {
          check.exactlyOne(source, ["secretRef", "configMapRef"], "The `envFrom` item");
          check.syntax(source.secretRef, "name", SOURCE_NAME, "Secret name", "required");
          check.syntax(source.configMapRef, "name", SOURCE_NAME, "ConfigMap name", "required");
          if (source.prefix && !VALID_NAME.test(source.prefix))
            check.reject(at(source, "prefix"), "The prefix must contain only printable ASCII characters except `=`");
        }),
      ),
    },
  ],
};
