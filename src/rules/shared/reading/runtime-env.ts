import { getOrCreate } from "../../../data/collections.js";
import { at, type Ref, under } from "../../../data/ref.js";
import { isMap, isScalar, Unknown, type Value } from "../../../data/value.js";
import { code } from "../../../data/words.js";
import type { JobSpec } from "../../../model/kuberay/schema/job-spec.js";
import { known } from "../../../model/kubernetes/unknown.js";
import { type Context, move, quote, remove, safeFix, set, unsafeFix } from "../../rule.js";
import { fieldName } from "../field-name.js";
import { list, section } from "./collections.js";
import { openDocument } from "./document.js";
import { isKnownRelease, MIDDLE_RAY, OLDEST_RAY } from "./release.js";
import { anything, POSITIVE_OR_UNLIMITED, strictFlag, strictText, strictWhole } from "./scalars.js";
import {
  after,
  inside,
  kindOf,
  nullable,
  type Reader,
  refOf,
  refuse,
  required,
  type Shape,
  type ShapeType,
  type Site,
  warn,
  wrongValue,
} from "./shape.js";

const texts = list(strictText);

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

function checkEnvVar(name: string, value: Value, site: Site): void {
  if (typeof value === "string" || value instanceof Unknown) return;
  const isSibling = site.frame !== undefined && Object.hasOwn(site.frame.fields, name) && !isScalar(value);
  const [advice, fix] =
    value === null
      ? ['Give it a value, or write `""`.', unsafeFix("Write an empty string", set(refOf(site), ""))]
      : isScalar(value)
        ? ["Quote it.", safeFix("Quote the value", quote(refOf(site)))]
        : isSibling
          ? [
              "It belongs beside `env_vars`.",
              unsafeFix("Move it out of `env_vars`", move(refOf(site), { keys: [...site.path.slice(0, -2), name] })),
            ]
          : ["Write a string. A value from a Secret belongs in the container's `env`.", undefined];
  refuse(site, "env-var-not-string", {
    message: `The variable ${code(name)} is ${kindOf(value)}, but Ray takes only strings in \`env_vars\`, so ${site.outcome}. ${advice}`,
    fix,
    offending: kindOf(value),
  });
}

const envVars: Shape<true> = {
  takes: "a map",
  nullable: true,
  read(value, site) {
    if (isMap(value)) for (const [name, item] of Object.entries(value)) checkEnvVar(name, item, inside(site, name));
    if (isMap(value) || value === "" || (Array.isArray(value) && value.length === 0)) return true;
    const entries = Array.isArray(value) ? value.map(asEntry) : [undefined];
    return refuse(site, "invalid-value", {
      message: wrongValue(site, "a map", kindOf(value), 'Write a line `NAME: "value"` for each variable.'),
      fix: entries.every((entry) => entry !== undefined)
        ? unsafeFix("Make it a map", set(refOf(site), Object.fromEntries(entries)))
        : undefined,
      offending: kindOf(value),
    });
  },
};

export interface Packages {
  /** The list of requirements, or the name of a file that holds them. */
  requirements: string[] | string;
  ref: Ref;
}

const packageList: Shape<Packages> = {
  takes: "a list of packages",
  read(value, site) {
    const requirements = typeof value === "string" ? value : texts.read(value, site);
    return requirements === undefined ? undefined : { requirements, ref: refOf(site) };
  },
};

/** `pip` and `uv` take a list, a file's name, or a map with `packages` and options. */
function installer(options: Record<string, Shape<unknown>>): Shape<Packages> {
  const withOptions = section({ ...options, packages: required(packageList) }, { refusesOthers: true });
  return {
    takes: packageList.takes,
    nullable: true,
    read(value, site) {
      if (!isMap(value)) return packageList.read(value, site);
      const keys = Object.keys(value);
      const isVersions =
        keys.length > 0 &&
        keys.every(
          (key) =>
            !/^(?:pip|uv)_|pack/i.test(key) && /^(?:[=<>~]|\d)/.test(isScalar(value[key]) ? String(value[key]) : ""),
        );
      if (isVersions)
        return refuse(site, "invalid-value", {
          message: wrongValue(
            site,
            packageList.takes,
            "a map of versions",
            "Write an item `- name==version` for each.",
          ),
        });
      const map = withOptions.read(value, site);
      return known(() => map?.packages);
    },
  };
}

const conda: Shape<Value> = {
  takes: "an environment's name, a file or a map",
  nullable: true,
  read: (value, site) =>
    typeof value === "string" || isMap(value)
      ? value
      : refuse(site, "invalid-value", {
          message: wrongValue(site, conda.takes, kindOf(value), "Put a list of packages under `dependencies`."),
        }),
};

const container: Shape<Value> = {
  takes: "a map",
  nullable: true,
  read: (value, site) =>
    typeof value === "string" && value !== ""
      ? refuse(site, "invalid-value", {
          message: wrongValue(site, "a map", "a string", "An image's name alone goes in `image_uri`."),
        })
      : value,
};

/** A key that the oldest of the known releases has, and the later ones ignore. */
const dropped: Shape<Value> = {
  ...anything,
  read(value, site) {
    if (isKnownRelease(site.reader.release, MIDDLE_RAY))
      warn(site, "ignored-key", {
        message: `Ray dropped ${fieldName(site.path)} between ${OLDEST_RAY} and ${MIDDLE_RAY}, and ignores it unless a plugin claims it. Remove it.`,
      });
    return value;
  },
};

const config = section({
  setup_timeout_seconds: strictWhole(POSITIVE_OR_UNLIMITED),
  eager_install: strictFlag,
  log_files: nullable(texts),
});

export const runtimeEnv = section(
  {
    working_dir: nullable(strictText),
    py_modules: nullable(texts),
    pip: installer({ pip_check: strictFlag, pip_version: strictText, pip_install_options: after(OLDEST_RAY, texts) }),
    uv: after(OLDEST_RAY, installer({ uv_check: strictFlag, uv_version: strictText, uv_pip_install_options: texts })),
    conda,
    env_vars: envVars,
    excludes: nullable(texts),
    config: nullable(config),
    image_uri: nullable(strictText),
    container,
    py_executable: after(OLDEST_RAY, nullable(strictText)),
    worker_process_setup_hook: nullable(strictText),
    java_jars: anything,
    nsight: anything,
    rocprof_sys: after(OLDEST_RAY, anything),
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

export interface JobEnvironment {
  reader: Reader;
  env?: RuntimeEnv;
}

export const JOB_FAILS = "the job fails";

/** In the interactive mode, and with a command of the submitter's own, the operator only parses the text. */
function isSubmitted({ submissionMode, submitterPodTemplate }: JobSpec): boolean {
  if (submissionMode === "InteractiveMode") return false;
  return submissionMode !== "K8sJobMode" || !submitterPodTemplate?.spec?.containers[0]?.command?.length;
}

function readJobEnvironment(job: JobSpec, context: Context): JobEnvironment {
  const { site, root } = openDocument(at(job, "runtimeEnvYAML"), context, {
    family: "env",
    unreadable: "the operator refuses the job",
    refused: JOB_FAILS,
  });
  const { reader } = site;
  if (!root || known(() => isSubmitted(job)) === false) return { reader };
  const { runtime_env: wrapped, ...rest } = root;
  if (!isMap(wrapped)) return { reader, env: runtimeEnv.read(root, site) };

  const wrapper = inside(site, "runtime_env");
  const keys = Object.keys(wrapped);
  const moves = keys.map((key) => move(under(refOf(wrapper), key), under(refOf(site), key)));
  warn(wrapper, "ignored-key", {
    message: `${fieldName(site.path)} is the runtime environment itself, so Ray ignores everything under \`runtime_env\`. Write those keys at the top level.`,
    fix: keys.some((key) => Object.hasOwn(rest, key))
      ? undefined
      : unsafeFix("Move its keys to the top level", ...moves, remove(refOf(wrapper))),
  });
  return { reader, env: runtimeEnv.read(rest, site) };
}

const readings = new WeakMap<Context, JobEnvironment>();

export function jobEnvironmentOf(job: JobSpec, context: Context): JobEnvironment {
  return getOrCreate(readings, context, () => readJobEnvironment(job, context));
}
