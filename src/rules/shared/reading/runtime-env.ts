import { at, atPath, type Ref, under } from "../../../data/ref.js";
import { isMap, isScalar, Unknown, type Value } from "../../../data/value.js";
import { code } from "../../../data/words.js";
import { derived } from "../../../model/derived.js";
import { has, known } from "../../../model/kubernetes/unknown.js";
import { isRayIn, RAY_FACTS } from "../../../model/ray/releases.js";
import { isSubmittedByOperator } from "../../../model/ray/submitter.js";
import { type Context, move, quote, remove, type RuleFix, safeFix, set, unsafeFix } from "../../rule.js";
import { fieldName } from "../field-name.js";
import { listOf, section, within } from "./collections.js";
import { JOB_FAILS, openDocument } from "./document.js";
import { anything, INT32, optional, POSITIVE_OR_UNLIMITED, strictBool, strictInt, strictStr } from "./scalars.js";
import { after239, kindOf, nullable, type Reader, required, type Shape, type ShapeType, type Site } from "./shape.js";

const texts = listOf(strictStr);

/** One item of a container's `env`, or of a Compose file's `environment`. */
function asEntry(item: Value): [string, string] | undefined {
  if (typeof item === "string") {
    const split = item.indexOf("=");
    return split > 0 ? [item.slice(0, split), item.slice(split + 1)] : undefined;
  }
  if (!isMap(item)) return undefined;
  const entries = Object.entries(item);
  const [name, value] = entries.length === 2 ? [item.name, item.value] : entries.length === 1 ? (entries[0] ?? []) : [];
  return typeof name === "string" && typeof value === "string" ? [name, value] : undefined;
}

function envVarAdvice(name: string, value: Value, { ref, path, frame }: Site): [advice: string, fix?: RuleFix] {
  if (value === null) return ['Set a value, or use `""`.', unsafeFix("Use an empty string", set(ref, ""))];
  if (isScalar(value)) return ["Add quotes.", safeFix("Quote the value", quote(ref))];
  if (!has(frame?.fields, name)) return ["Use a string. A value from a Secret belongs in the container's `env`."];
  const sibling = atPath([...path.slice(0, -2), name]);
  return ["The key belongs next to `env_vars`.", unsafeFix("Move it out of `env_vars`", move(ref, sibling))];
}

function checkEnvVar(name: string, value: Value, site: Site): void {
  if (typeof value === "string" || value instanceof Unknown) return;
  const [advice, fix] = envVarAdvice(name, value, site);
  site.reject("env-var-not-string", {
    message: `The variable ${code(name)} in \`env_vars\` must be a string, but is ${kindOf(value)}. ${site.outcome}. ${advice}`,
    fix,
    offending: kindOf(value),
  });
}

const envVars: Shape<true> = {
  expected: "a map",
  nullable: true,
  read(value, site) {
    if (isMap(value)) for (const [name, item] of Object.entries(value)) checkEnvVar(name, item, site.inside(name));
    if (isMap(value) || value === "" || (Array.isArray(value) && value.length === 0)) return true;
    const entries = Array.isArray(value) ? value.map(asEntry) : [undefined];
    const isComplete = entries.every((entry) => entry !== undefined);
    const fix = isComplete ? unsafeFix("Make it a map", set(site.ref, Object.fromEntries(entries))) : undefined;
    const advice = 'Use one `NAME: "value"` line for each variable.';
    return site.invalid("a map", kindOf(value), advice, { fix, offending: kindOf(value) });
  },
};

export interface Packages {
  /** The list of requirements, or the name of a file that lists them. */
  requirements: string[] | string;
  ref: Ref;
}

const packageList: Shape<Packages> = {
  expected: "a list of packages",
  read(value, site) {
    const requirements = typeof value === "string" ? value : texts.read(value, site);
    return requirements === undefined ? undefined : { requirements, ref: site.ref };
  },
};

const onlyList: Shape<Packages> = {
  expected: packageList.expected,
  read: (value, site) =>
    typeof value === "string"
      ? site.invalid(packageList.expected, "a string", "To name a file, make it the value of `uv` itself.")
      : packageList.read(value, site),
};

const isPinned = ([key, value]: [string, Value]): boolean =>
  !/^(?:pip|uv)_|pack/i.test(key) && isScalar(value) && /^[=<>~\d]/.test(String(value));

/** `pip` and `uv` accept a list, a file name, or a map with `packages` and options. */
function installer(options: Record<string, Shape<unknown>>): Shape<Packages> {
  const withOptions = section({ packages: required(packageList), ...options }, { rejectsOthers: true });
  return {
    expected: packageList.expected,
    nullable: true,
    read(value, site) {
      if (!isMap(value)) return packageList.read(value, site);
      if (Object.keys(value).length > 0 && Object.entries(value).every(isPinned))
        return site.invalid(packageList.expected, "a map of versions", "List each as `- name==version`.");
      const map = withOptions.read(value, site);
      return known(() => map?.packages);
    },
  };
}

const conda: Shape<Value> = {
  expected: "an environment name, a file or a map",
  nullable: true,
  read: (value, site) =>
    typeof value === "string" || isMap(value)
      ? value
      : site.invalid(conda.expected, kindOf(value), "Put a list of packages under `dependencies`."),
};

const container: Shape<Value> = {
  expected: "a map",
  nullable: true,
  read: (value, site) =>
    typeof value === "string" && value !== ""
      ? site.invalid("a map", "a string", "To set only an image name, use `image_uri`.")
      : value,
};

/** A key that the oldest of the known releases has, and the later ones ignore. */
const dropped: Shape<Value> = {
  ...anything,
  read(value, site) {
    if (isRayIn(site.reader.ray.certain, RAY_FACTS.removedEnvKeys))
      site.warn("ignored-key", {
        message: `${fieldName(site.path)} was removed between Ray ${RAY_FACTS.configErrors.from} and ${RAY_FACTS.removedEnvKeys.from}. Ray ignores it unless a plugin handles it. Remove it.`,
      });
    return value;
  },
};

/** Only a job's driver is known to check it. */
const hook: Shape<string> = {
  ...strictStr,
  read: (value, site) => strictStr.read(value, site.with({ isUnproven: site.outcome !== JOB_FAILS })),
};

const config = section({
  setup_timeout_seconds: strictInt(POSITIVE_OR_UNLIMITED, INT32),
  eager_install: strictBool,
  log_files: nullable(texts),
});

export const runtimeEnv = section(
  {
    working_dir: nullable(strictStr),
    py_modules: nullable(texts),
    pip: installer({ pip_check: strictBool, pip_version: strictStr, pip_install_options: after239(texts) }),
    uv: after239(
      installer({
        packages: required(onlyList),
        uv_check: strictBool,
        uv_version: strictStr,
        uv_pip_install_options: texts,
      }),
    ),
    conda,
    env_vars: envVars,
    excludes: nullable(texts),
    config: nullable(within(config, { convertsLess: true })),
    image_uri: optional(strictStr),
    container,
    py_executable: after239(optional(strictStr)),
    worker_process_setup_hook: optional(hook),
    java_jars: anything,
    nsight: anything,
    rocprof_sys: after239(anything),
    mpi: dropped,
    docker: dropped,
  },
  {
    synonyms: {
      env: "env_vars",
      envs: "env_vars",
      environment: "env_vars",
      env_variables: "env_vars",
      environment_variables: "env_vars",
      requirements: "pip",
      dependencies: "pip",
      packages: "pip",
      pip_packages: "pip",
      workdir: "working_dir",
      work_dir: "working_dir",
      working_directory: "working_dir",
      image: "image_uri",
    },
  },
);

export type RuntimeEnv = ShapeType<typeof runtimeEnv>;

export const jobEnvironmentOf = derived((context: Context): { problems: Reader["problems"]; env?: RuntimeEnv } => {
  const { job } = context;
  if (!job) return { problems: [] };
  const { site, root } = openDocument(at(job, "runtimeEnvYAML"), context, "env");
  const { problems } = site.reader;
  if (!root || known(() => isSubmittedByOperator(job)) === false) return { problems };
  const { runtime_env: wrapped, ...rest } = root;
  if (!isMap(wrapped)) return { problems, env: runtimeEnv.read(root, site) };

  const wrapper = site.inside("runtime_env");
  const keys = Object.keys(wrapped);
  const moves = keys.map((key) => move(under(wrapper.ref, key), under(site.ref, key)));
  wrapper.warn("ignored-key", {
    message: `${fieldName(site.path)} is the runtime environment itself, so Ray ignores everything under \`runtime_env\`. Move those keys to the top level.`,
    fix: keys.some((key) => Object.hasOwn(rest, key))
      ? undefined
      : unsafeFix("Move its keys to the top level", ...moves, remove(wrapper.ref)),
  });
  return { problems, env: runtimeEnv.read(rest, site) };
});
