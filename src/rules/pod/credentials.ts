// No message shows a value.
import { containsCredential, isCredential } from "../../data/credentials.js";
import { at, type Ref, under } from "../../data/ref.js";
import { isMap, leavesOf, type Value } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { EnvVar } from "../../model/kubernetes/generated/kubernetes-types.js";
import { each, known, knownField } from "../../model/kubernetes/unknown.js";
import type { Context, RuleTable } from "../rule.js";

const EXPOSED = "Anyone who can read this repository or the resource can use it.";
const FROM_SECRET = "Keep it in a Secret, and replace it if it is real.";

function checkVariables(owner: { env?: EnvVar[] } | undefined, { report }: Context): void {
  each(owner?.env, (entry) => {
    if (!entry.value || !isCredential(entry.name, entry.value)) return;
    report({
      at: at(entry, "value"),
      message: `${code(entry.name)} holds a credential as a literal value. ${EXPOSED} Take it from a Secret with \`valueFrom.secretKeyRef\`, and replace it if it is real.`,
    });
  });
}

/** The entrypoint, the runtime environment and the Serve config. */
function checkText(value: Value | undefined, ref: Ref, { report }: Context): void {
  for (const { leaf, path } of leavesOf(value ?? null)) {
    const name = path.at(-1);
    if (typeof leaf !== "string") continue;
    if (typeof name === "string" ? isCredential(name, leaf) : containsCredential(leaf))
      report({
        at: under(ref, ...path),
        message: `This value holds a credential. ${EXPOSED} Ray's dashboard shows it too. Give it to the Ray containers from a Secret, whose variables jobs and replicas inherit, and replace it if it is real.`,
      });
  }
}

function checkEmbedded(ref: Ref, context: Context): void {
  const block = context.embedded(ref);
  if (!block || !("value" in block) || !isMap(block.value)) return;
  for (const key of Object.keys(block.value)) checkText(context.written(under(ref, key)), under(ref, key), context);
}

export const podCredentials: RuleTable = {
  title: "Credentials",
  rules: [
    {
      id: "pod/literal-credential",
      severity: "warning",
      summary: "A credential is written as a literal value",
      explanation:
        "It stays in Git's history, and whoever may read the resource or its pods sees it. This is reported for a token of a well-known form, an address with a password, and a value under a name such as `HF_TOKEN` or `DB_PASSWORD` that is not a placeholder, a path or a reference to a secret manager. It covers the containers' variables, the Redis password, a job's entrypoint and runtime environment, and the Serve config. It is no secret scanner: other files and fields are not searched.",
      references: ["kubernetes:staging/src/k8s.io/api/core/v1/types.go"],
      example: {
        in: "workerContainer",
        bad: "env:\n  - name: HF_TOKEN\n    value: k3v9q1x7m2p8z4w6",
        good: "env:\n  - name: HF_TOKEN\n    valueFrom:\n      secretKeyRef: {name: hugging-face, key: token}",
      },
      container: ({ spec }, context) => checkVariables(spec, context),
      cluster({ spec, head }, context) {
        known(() => checkVariables(spec.autoscalerOptions, context));
        const passwords = [
          [head?.spec.rayStartParams, "redis-password"],
          [spec.gcsFaultToleranceOptions?.redisPassword, "value"],
        ] as const;
        each(passwords, ([owner, key]) => {
          const password = knownField(owner, key);
          if (owner && typeof password === "string" && isCredential("password", password))
            context.report({
              at: at(owner, key),
              message: `The Redis password is a literal value. ${EXPOSED} ${FROM_SECRET}`,
            });
        });
      },
      job(job, context) {
        checkEmbedded(at(job, "runtimeEnvYAML"), context);
        checkText(job.entrypoint, at(job, "entrypoint"), context);
      },
      service: (service, context) => checkEmbedded(at(service, "serveConfigV2"), context),
    },
  ],
};
