import { at, type Ref, under } from "../../data/ref.js";
import { listAt, type Value } from "../../data/value.js";
import { code } from "../../data/words.js";
import {
  intendedRequirements,
  lineFault,
  rayClausesExcluding,
  rayWheelVersion,
} from "../../model/formats/pip-requirements.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { headContainerOf } from "../../model/ray/containers.js";
import { imageRayVersion, pythonOf, rayVersionOf, versionedImageOf } from "../../model/ray/image.js";
import { type Context, type Hooks, remove, type RuleTable, set, unsafeFix, writeFix } from "../rule.js";
import type { RuntimeEnv } from "../shared/reading/runtime-env.js";
import { applicationExample, jobEnvironmentExample } from "../shared/serve-examples.js";
import { forEachEnvironment, type RuntimeEnvUse } from "./environments.js";

const IN_WORKING_DIR = "${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}";
const RELATIVE_INCLUDE = /^(?:-r|--requirement|-c|--constraint)[ =]([\w.][\w./-]*)$/;
const BARE_FILE = /^[\w./][\w./-]*\.txt$/;
const INDEX_OPTION = /^[a-z][^#]*?\s(--(?:extra-)?index-url|--find-links|-[if])[\s=]/i;
const FILE_NAME = /\/|\.(?:txt|in|lock|pip)$|^requirements/i;

interface Line {
  line: string;
  ref: Ref;
}

const linesIn = (items: Value[], ref: Ref): Line[] =>
  items.flatMap((line, index) => (typeof line === "string" ? { line, ref: under(ref, index) } : []));

/** Conda's own dependencies, and those that it hands to pip. */
function condaItemsOf(env: RuntimeEnv): { own: Line[]; forPip: Line[] } {
  const dependencies = known(() => listAt(env.conda, ["dependencies"])) ?? [];
  const ref = under(env.ref, "conda", "dependencies");
  const forPip = dependencies.flatMap((item, index) => linesIn(listAt(item, ["pip"]), under(ref, index, "pip")));
  return { own: linesIn(dependencies, ref), forPip };
}

type Visit = (item: Line & { installer: "pip" | "uv" }, environment: RuntimeEnvUse, context: Context) => void;

/** @param visitFile For a string in place of the list, which Ray treats as a file name. */
function forEachRequirement(visit: Visit, visitFile?: Visit): Hooks {
  return forEachEnvironment((environment, context) => {
    each(condaItemsOf(environment.env).forPip, (item) => visit({ ...item, installer: "pip" }, environment, context));
    each(["pip", "uv"] as const, (installer) => {
      const { requirements, ref } = environment.env[installer] ?? {};
      if (!ref) return;
      if (typeof requirements === "string") visitFile?.({ line: requirements, ref, installer }, environment, context);
      else
        each(requirements, (line, index) => visit({ line, ref: under(ref, index), installer }, environment, context));
    });
  });
}

const inWorkingDir = (file: string): string => `${IN_WORKING_DIR}/${file.replace(/^\.\//, "")}`;

/** A Serve application's own code, which pip can reach through a variable. */
const hasArchive = ({ isInServe, env, inherited }: RuntimeEnvUse): boolean =>
  isInServe && (has(env, "working_dir") || has(inherited, "working_dir"));

function checkLine({ line, ref, installer }: Parameters<Visit>[0], outcome: string, report: Context["report"]): void {
  const fault = lineFault(line);
  if (fault?.is === "option") {
    const options = installer === "pip" ? "pip_install_options" : "uv_pip_install_options";
    const message = fault.lacksValue
      ? `${code(fault.option)} has no value. ${outcome}. Put the value in the same item.`
      : `A requirements file, which is what Ray makes of this list, does not accept ${code(fault.option)}. ${outcome}. Make ${code(installer)} a map, with the list under \`packages\` and the option under ${code(options)}.`;
    // uv has a parser of its own.
    report({ at: ref, message, severity: installer === "uv" ? "warning" : undefined, offending: fault.option });
  } else if (fault) {
    const unpinned = /^(.*\w\]?) ?== ?(?:latest)?$/.exec(line)?.[1];
    const advice = unpinned
      ? `For the newest release, use ${code(unpinned)}.`
      : /^[<>=!~]/.test(line)
        ? "In `[…]`, a comma starts a new item, so put the whole requirement in quotes."
        : "Use a form such as `name==1.2.0` or `name>=1.2,<2`.";
    report({
      at: ref,
      severity: fault.isAcceptedByOldPip ? "warning" : undefined,
      message: `${installer}${fault.isAcceptedByOldPip && installer === "pip" ? " 24.1 or later" : ""} cannot read ${code(line)} as a requirement. ${outcome}. ${advice}`,
      fix: writeFix(ref, unpinned),
    });
  }
}

export const envPackages: RuleTable = {
  title: "Packages in runtime environments",
  references: ["ray:python/ray/_private/runtime_env/dependency_utils.py"],
  rules: [
    {
      id: "env/changes-ray-version",
      severity: "error",
      summary: "A list of packages requires a different Ray version from the cluster's",
      explanation:
        "Ray rejects an environment whose packages change the Ray version. Omit the version, as in `ray[tune]`, to get the extras for the installed release. This is an error if an official image shows the version, and a warning if only `rayVersion` does.",
      example: jobEnvironmentExample("pip:\n  - ray[tune]==2.40.0", "pip:\n  - ray[tune]"),
      ...forEachRequirement(({ line, ref }, { outcome }, { cluster, report }) => {
        const { certain, likely: running } = rayVersionOf(cluster, imageRayVersion(cluster));
        if (!cluster || running?.patch === undefined) return;
        const wheel = rayWheelVersion(line);
        const clauses = wheel === running.toString() ? undefined : (wheel ?? rayClausesExcluding(line, running));
        if (!clauses) return;
        const container = known(() => headContainerOf(cluster.spec));
        const source = certain && container ? at(container, "image") : at(cluster.spec, "rayVersion");
        const unpinned = wheel
          ? (/^ray\[[\w, -]*\]/.exec(line)?.[0] ?? "ray")
          : line.slice(0, line.indexOf(clauses)).trim();
        report({
          at: ref,
          severity: certain ? "error" : "warning",
          message: `This item requires Ray ${code(clauses)}, but ${certain ? "the image has" : "`rayVersion` is"} ${running.toString()}. ${outcome}, because Ray rejects packages that change the Ray version. Use ${code(unpinned)}, without a version.`,
          also: [{ at: source, message: "The cluster's Ray version" }],
          fix: unsafeFix("Remove the version", set(ref, unpinned)),
        });
      }),
    },
    {
      id: "env/changes-python-version",
      severity: "warning",
      summary: "A `conda` environment requires a different Python version from the cluster's",
      explanation:
        "Ray adds the node's Python version to the dependencies, so conda cannot install a different version. This is reported if an official image shows its Python version. To change Python, change the image.",
      references: ["ray:python/ray/_private/runtime_env/conda.py"],
      example: jobEnvironmentExample(
        "conda:\n  dependencies:\n    - python=3.8\n    - pandas",
        "conda:\n  dependencies:\n    - pandas",
      ),
      ...forEachEnvironment(({ env, outcome }, { cluster, report }) => {
        const image = versionedImageOf(cluster?.head);
        const running = image && pythonOf(image);
        for (const { line, ref } of condaItemsOf(env).own) {
          const wanted = /^python ?={1,2} ?(3\.\d+)(?:\.[\d*]+)?$/.exec(line)?.[1];
          if (!running || !wanted || wanted === running) continue;
          report({
            at: ref,
            message: `This item requires Python ${wanted}, but the image runs ${running}, which Ray adds to the dependencies. Conda cannot install both. ${outcome}. Remove the item, or use an image with Python ${wanted}.`,
            fix: unsafeFix("Remove the Python requirement", remove(ref)),
          });
        }
      }),
    },
    {
      id: "env/index-option-ignored",
      severity: "warning",
      summary: "An item of `pip` contains both a package and an index option",
      explanation:
        "Ray writes the list to a requirements file, where pip reads `--index-url`, `--extra-index-url` and `--find-links` only on a separate line. It silently ignores them after a package.",
      references: ["pip:src/pip/_internal/req/req_file.py", "ray:python/ray/_private/runtime_env/dependency_utils.py"],
      example: jobEnvironmentExample(
        "pip:\n  - torch --extra-index-url https://download.pytorch.org/whl/cu124",
        "pip:\n  - --extra-index-url https://download.pytorch.org/whl/cu124\n  - torch",
      ),
      ...forEachRequirement(({ line, ref, installer }, _environment, { report }) => {
        const option = installer === "pip" ? INDEX_OPTION.exec(line)?.[1] : undefined;
        if (!option) return;
        report({
          at: ref,
          message: `pip ignores ${code(option)} after a package, so it doesn't search that location. Move the option to a separate item.`,
          // The address may contain a token.
          offending: option,
        });
      }),
    },
    {
      id: "env/invalid-requirement",
      severity: "error",
      summary: "An entry of `pip` or `uv` is not a single valid requirement",
      explanation:
        "Ray writes the list to a requirements file, one item per line. Each item must therefore specify one package, with `==` before its version. Options of pip's command line, such as `--no-build-isolation`, belong in `pip_install_options`. A version such as `>=2.*`, which pip accepted before 24.1, is a warning. A string instead of the list is the name of a requirements file, never a package name.",
      example: jobEnvironmentExample("pip:\n  - torch=2.4.0", "pip:\n  - torch==2.4.0"),
      ...forEachRequirement(
        ({ line, ref, installer }, { outcome }, { report }) => {
          const meant = intendedRequirements(line);
          if (!meant) return checkLine({ line, ref, installer }, outcome, report);
          const [only] = meant.length === 1 ? meant : [];
          report({
            at: ref,
            message: `${installer} cannot read ${code(line)} as a single requirement. ${outcome}. ${only ? `Use ${code(only)}` : "Use a separate item for each package"}.`,
            fix: writeFix(ref, only),
          });
        },
        ({ line, ref, installer }, { outcome }, { report }) => {
          if (FILE_NAME.test(line)) return;
          const packages = line.split(/\s+|,(?=\s*[a-z])/i).map((word) => word.replace(/,$/, ""));
          const meant = packages.filter((word) => word !== "" && word !== "-");
          report({
            at: ref,
            severity: "warning",
            message: `Ray treats a string in ${code(installer)} as the name of a requirements file, but this does not look like a file name. ${outcome}. Use a list of packages.`,
            fix:
              meant.length > 0 && meant.every((word) => /^[a-z]/i.test(word))
                ? unsafeFix("Make it a list", set(ref, meant))
                : undefined,
          });
        },
      ),
    },
    {
      id: "env/requirements-file-not-found",
      severity: "warning",
      summary: "Ray cannot find a requirements file at the given path",
      explanation: `A relative path is not looked up in \`working_dir\`. Serve looks for a file where its controller runs, and pip runs in a separate directory. An item without \`-r\` is a package, and a path there is an error. To include a file from the archive, use the item \`-r ${IN_WORKING_DIR}/requirements.txt\`. In a RayJob, list the packages directly, because the submitter's shell would expand that variable.`,
      references: ["ray:python/ray/_private/runtime_env/validation.py", "ray:python/ray/_private/runtime_env/pip.py"],
      example: applicationExample(
        "runtime_env:\n  working_dir: https://example.com/search.zip\n  pip: requirements.txt",
        `runtime_env:\n  working_dir: https://example.com/search.zip\n  pip:\n    - -r ${IN_WORKING_DIR}/requirements.txt`,
      ),
      ...forEachRequirement(
        ({ line, ref, installer }, environment, { report }) => {
          const item = line.trim();
          if (BARE_FILE.test(item)) {
            const path = item.startsWith("/") ? item : hasArchive(environment) && inWorkingDir(item);
            return report({
              at: ref,
              // Without a slash it is a valid name, which an index may have.
              severity: item.includes("/") ? "error" : "warning",
              message: `${installer} treats the item ${code(item)} as a package, not as a requirements file. ${environment.outcome}. ${path ? `Use ${code(`-r ${path}`)}` : "List the packages directly"}.`,
              fix: path ? unsafeFix("Include it with `-r`", set(ref, `-r ${path}`)) : undefined,
            });
          }
          const file = RELATIVE_INCLUDE.exec(item)?.[1];
          if (!file) return;
          const meant = hasArchive(environment) && item.slice(0, -file.length) + inWorkingDir(file);
          report({
            at: ref,
            message: `${installer} runs in a separate directory, which does not contain ${code(file)}. ${environment.outcome}. ${meant ? `Start the path with ${code(IN_WORKING_DIR)}` : "Use an absolute path in the image, or list the packages directly"}.`,
            fix: meant ? unsafeFix("Look in `working_dir`", set(ref, meant)) : undefined,
          });
        },
        ({ line, ref }, environment, { report }) => {
          if (!hasArchive(environment) || !FILE_NAME.test(line) || !/^[\w.][\w./-]*$/.test(line)) return;
          report({
            at: ref,
            message: `Serve looks for ${code(line)} where its controller runs, not in \`working_dir\`. ${environment.outcome} unless the image has the file there. Use a list with the item ${code(`-r ${inWorkingDir(line)}`)}.`,
            fix: unsafeFix("Look in `working_dir`", set(ref, [`-r ${inWorkingDir(line)}`])),
          });
        },
      ),
    },
  ],
};
