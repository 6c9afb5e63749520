// The one definition of the settings. Their type, their validation and their JSON Schema all come from it.
import * as z from "zod/mini";
import { code, listed } from "../data/words.js";
import { APPLY_MODES, BATCH_SCHEDULERS } from "../model/environment.js";
import { Version } from "../model/formats/version.js";
import { POLICY_SUBJECTS } from "../model/policy.js";
import { FAIL_ON_LEVELS } from "./settings.js";

// Each `error` completes "The setting must be …".
const text = z.string({ error: "text" }).check(z.minLength(1, { error: "text that is not empty" }));
const flag = z.boolean({ error: "`true` or `false`" });
const MAX_GLOB_LENGTH = 300;
const MAX_MESSAGE_LENGTH = 2000;
const glob = text.check(
  z.refine(
    (pattern) => pattern.length <= MAX_GLOB_LENGTH && pattern.split("*").length <= 12 && !/[+*]\(/.test(pattern),
    {
      error: `a glob of at most ${MAX_GLOB_LENGTH} characters and 11 stars, without repeated groups`,
    },
  ),
);
const globs = z.array(glob, { error: "a list of globs" });
const gates = z.record(z.string(), flag, { error: "a map from gate names to `true` or `false`" });
const versionError = { error: "a version such as `1.5` or `1.5.2`" };
const version = z.string(versionError).check(z.refine((value) => Version.parse(value) !== undefined, versionError));

const choice = <const Choice extends string>(choices: readonly Choice[]) =>
  z.enum(choices, { error: listed(choices.map(code), "or") });
const map = <Shape extends z.core.$ZodShape>(shape: Shape) => z.strictObject(shape, { error: "a map" });
const setting = <Type extends z.ZodMiniType>(type: Type, description: string) =>
  z.optional(type).check(z.describe(description));

const repository = text.check(z.regex(/^(?:[^\s@/]+\/)*[^\s@/:]+$/, { error: "an image's name without a tag" }));

const helmEntry = map({
  chart: text.check(z.describe("`ray-cluster`, or the path of a chart in the repository.")),
  version: setting(version, "The version of the `ray-cluster` chart."),
  releaseName: setting(text, "The Helm release's name."),
  common: setting(globs, "Values files that lie under each match of `values`, in order."),
  values: globs.check(z.describe("Values files. Each file that matches is a separate release.")),
});

const expression = z.string({ error: "a CEL expression" });

const policy = map({
  id: text.check(
    z.regex(/^[a-z\d][\w.-]{0,62}$/i, { error: "a name of up to 63 letters, digits, dots, dashes and underscores" }),
    z.describe("Its findings are `policy/ID`. A later policy with this id replaces it."),
  ),
  each: setting(choice(POLICY_SUBJECTS), "What `self` is. By default the resource."),
  when: setting(expression, "A CEL expression. Where it is false, the policy doesn't apply."),
  require: expression.check(z.describe("A CEL expression. Where it is false, there is a finding.")),
  field: setting(text, "The dotted path under `self` where the comment stands."),
  message: text.check(
    z.maxLength(MAX_MESSAGE_LENGTH, { error: `text of at most ${MAX_MESSAGE_LENGTH} characters` }),
    z.describe("What the finding says."),
  ),
  severity: setting(choice(["error", "warning", "notice"]), "By default `error`."),
});

const keys = {
  kuberay: setting(
    map({
      version: setting(version, "The operator's version. A minor means its newest patch."),
      featureGates: setting(gates, "The gates that differ from the version's defaults."),
      batchScheduler: setting(choice(BATCH_SCHEDULERS), "The batch scheduler that the operator is started with."),
      crds: setting(globs, "The team's own CRDs, instead of the built-in schema."),
    }),
    "Facts about KubeRay.",
  ),
  kueue: setting(
    map({
      version: setting(version, "Kueue's version."),
      manageJobsWithoutQueueName: setting(flag, "Whether Kueue manages resources that have no queue name."),
      featureGates: setting(gates, "The gates that differ from the version's defaults."),
    }),
    "Facts about Kueue.",
  ),
  yunikorn: setting(map({ version: setting(version, "YuniKorn's version.") }), "Facts about YuniKorn."),
  ray: setting(
    map({
      images: setting(
        z.array(repository, { error: "a list" }),
        "The team's own images, without tags, whose tags start with a Ray version.",
      ),
    }),
    "Facts about Ray.",
  ),
  apply: setting(choice(APPLY_MODES), "How files are applied. Unset: unknown, unless what deploys the file says."),
  helm: setting(
    z.array(helmEntry, { error: "a list" }),
    "Values files that nothing in the repository ties to a chart.",
  ),
  failOn: setting(choice(FAIL_ON_LEVELS), "The lowest severity that fails the check."),
  comments: setting(choice(["all", "errors", "none"]), "Which findings get review comments."),
  summaryComment: setting(flag, 'Whether one comment, edited in place, shows "What merging will do".'),
  rules: setting(
    z.record(z.string(), choice(["error", "warning", "notice", "off"]), { error: "a map from rule ids to severities" }),
    "A severity, or `off`, for each rule id or family, such as `edit/*`.",
  ),
  policies: setting(z.array(policy, { error: "a list" }), "The team's own rules, in CEL."),
  ignore: setting(globs, "Paths that are not checked."),
  inlineIgnores: setting(flag, "Whether `# ray-review-ignore` comments count."),
  overrideLabel: setting(text, "With this label on a pull request, the check ends neutral."),
};

export const settingsDefinition = map({
  ...keys,
  overrides: setting(
    z.array(
      map({
        files: globs.check(z.describe("Matched against a deployment's root, and the values files that only it reads.")),
        ...keys,
      }),
      {
        error: "a list",
      },
    ),
    "Other settings for some paths. Later entries win.",
  ),
});

export type SettingsValues = z.infer<typeof settingsDefinition>;

export function settingsJsonSchema(): unknown {
  return z.toJSONSchema(settingsDefinition, {
    target: "draft-7",
    // An unquoted 1.5 is a number to an editor, and is read from the text here.
    override: ({ zodSchema, jsonSchema }) => {
      if (zodSchema === version) Object.assign(jsonSchema, { type: ["string", "number"] });
    },
  });
}

/** The keys that the map at `path` takes. */
export function keysAt(path: readonly (string | number)[]): string[] {
  const inner = (type: unknown): unknown => (type instanceof z.ZodMiniOptional ? type.def.innerType : type);
  const child = (type: unknown, key: string | number): unknown =>
    inner(
      type instanceof z.ZodMiniArray
        ? type.def.element
        : type instanceof z.ZodMiniObject
          ? (type.shape as Record<string, unknown>)[key]
          : undefined,
    );
  const type = path.reduce(child, settingsDefinition);
  return type instanceof z.ZodMiniObject ? Object.keys(type.shape) : [];
}
