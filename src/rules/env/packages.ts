import { at, type Ref, under } from "../../data/ref.js";
import { listAt, type Value } from "../../data/value.js";
import { code } from "../../data/words.js";
import { intendedRequirements, rayClausesExcluding, rayWheelVersion } from "../../model/formats/pip-requirements.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { headContainerOf } from "../../model/ray/containers.js";
import { imageOf, imageRayVersion, pythonOf, rayVersionOf } from "../../model/ray/image.js";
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

/** @param visitFile For a string in place of the list, which Ray takes as a file's name. */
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

export const envPackages: RuleTable = {
  title: "Packages in runtime environments",
  references: ["ray:python/ray/_private/runtime_env/dependency_utils.py"],
  rules: [
    {
      id: "env/changes-ray-version",
      severity: "error",
      summary: "A list of packages asks for another Ray than the cluster runs",
      explanation:
        "Ray gives up on an environment whose packages change its own version. Leave the version out, as in `ray[tune]`, to get the extras for the installed release. It is an error where an official image shows the version, and a warning where only `rayVersion` does.",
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
          message: `This asks for Ray ${code(clauses)}, but ${certain ? "the image has" : "`rayVersion` says"} ${running.toString()}. Ray refuses packages that change its own version, so ${outcome}. Write ${code(unpinned)}, without a version.`,
          also: [{ at: source, message: "The cluster's Ray version" }],
          fix: unsafeFix("Drop the version", set(ref, unpinned)),
        });
      }),
    },
    {
      id: "env/changes-python-version",
      severity: "warning",
      summary: "A `conda` environment asks for another Python than the cluster runs",
      explanation:
        "Ray adds the node's own Python to the dependencies, so conda finds no solution for another. It is reported where an official image shows its Python. To change Python, change the image.",
      references: ["ray:python/ray/_private/runtime_env/conda.py"],
      example: jobEnvironmentExample(
        "conda:\n  dependencies:\n    - python=3.8\n    - pandas",
        "conda:\n  dependencies:\n    - pandas",
      ),
      ...forEachEnvironment(({ env, outcome }, { cluster, report }) => {
        const image = imageOf(cluster?.head);
        const running = image && pythonOf(image);
        for (const { line, ref } of condaItemsOf(env).own) {
          const wanted = /^python ?={1,2} ?(3\.\d+)(?:\.[\d*]+)?$/.exec(line)?.[1];
          if (!running || !wanted || wanted === running) continue;
          report({
            at: ref,
            message: `This asks for Python ${wanted}, but the image runs ${running}, which Ray adds to the dependencies. Conda cannot install both, so ${outcome}. Remove it, or use an image with that Python.`,
            fix: unsafeFix("Leave Python to Ray", remove(ref)),
          });
        }
      }),
    },
    {
      id: "env/index-option-ignored",
      severity: "warning",
      summary: "An item of `pip` names a package and its index together",
      explanation:
        "Ray writes the list to a requirements file, where pip reads `--index-url`, `--extra-index-url` and `--find-links` only on a line of their own. After a package it drops them without a word.",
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
          message: `pip drops ${code(option)} after a package, so it doesn't look there. Give the option an item of its own.`,
          // The address may hold a token.
          offending: option,
        });
      }),
    },
    {
      id: "env/invalid-requirement",
      severity: "error",
      summary: "An entry of `pip` or `uv` is not one requirement",
      explanation:
        "Ray writes the list to a requirements file, an item a line. So each item names one package, with `==` before its version. A string in place of the list is the name of a requirements file, never of a package.",
      example: jobEnvironmentExample("pip:\n  - torch=2.4.0", "pip:\n  - torch==2.4.0"),
      ...forEachRequirement(
        ({ line, ref, installer }, { outcome }, { report }) => {
          const meant = intendedRequirements(line);
          if (!meant) return;
          const [only] = meant.length === 1 ? meant : [];
          report({
            at: ref,
            message: `${installer} cannot read ${code(line)} as one requirement, so ${outcome}. ${only ? `Write ${code(only)}` : "Give each package an item of its own"}.`,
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
            message: `Ray takes a string in ${code(installer)} as the name of a requirements file, and this looks like none, so ${outcome}. Write the packages as a list.`,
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
      summary: "A requirements file is named by a path that Ray doesn't look in",
      explanation: `A relative path is not looked up in \`working_dir\`: Serve reads a file's name where its controller runs, pip runs in a directory of its own, and an item without \`-r\` names a package. To reach a file in the archive, write the item \`-r ${IN_WORKING_DIR}/requirements.txt\`. In a RayJob the submitter's shell would expand that variable, so there list the packages themselves.`,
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
              message: `${installer} takes the item ${code(item)} for a package, not for a file that lists them, so ${environment.outcome}. ${path ? `Write ${code(`-r ${path}`)}` : "List the packages themselves"}.`,
              fix: path ? unsafeFix("Include it with `-r`", set(ref, `-r ${path}`)) : undefined,
            });
          }
          const file = RELATIVE_INCLUDE.exec(item)?.[1];
          if (!file) return;
          const meant = hasArchive(environment) && item.slice(0, -file.length) + inWorkingDir(file);
          report({
            at: ref,
            message: `${installer} runs in a directory of its own, where there is no ${code(file)}, so ${environment.outcome}. ${meant ? `Start the path with ${code(IN_WORKING_DIR)}` : "Give an absolute path in the image, or list the packages"}.`,
            fix: meant ? unsafeFix("Look in `working_dir`", set(ref, meant)) : undefined,
          });
        },
        ({ line, ref }, environment, { report }) => {
          if (!hasArchive(environment) || !FILE_NAME.test(line) || !/^[\w.][\w./-]*$/.test(line)) return;
          report({
            at: ref,
            message: `Serve looks for ${code(line)} where its controller runs, not in \`working_dir\`. Unless the image has it there, ${environment.outcome}. Write a list with the item ${code(`-r ${inWorkingDir(line)}`)}.`,
            fix: unsafeFix("Look in `working_dir`", set(ref, [`-r ${inWorkingDir(line)}`])),
          });
        },
      ),
    },
  ],
};
