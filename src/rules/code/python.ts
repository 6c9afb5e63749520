import { posix } from "node:path";
import { nearest } from "../../data/nearest.js";
import { at, under } from "../../data/ref.js";
import { isMap } from "../../data/value.js";
import { capitalised, code, counted, listed } from "../../data/words.js";
import { programName, readScript, textsOf } from "../../model/formats/shell.js";
import type { JobSpec } from "../../model/kuberay/schema/job-spec.js";
import { mountOf } from "../../model/kubernetes/containers.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import type { Code, PythonName } from "../../model/neighbours/lookup.js";
import { jobHeadOf } from "../../model/ray/submitter.js";
import { type Context, type Hooks, type RuleTable, WHERE, writeFix } from "../rule.js";
import { headWith, indented } from "../shared/cluster-examples.js";
import { beside, objectText } from "../shared/neighbour-examples.js";
import { becauseOf, cited, subjectOf } from "../shared/neighbours.js";
import { APPLICATION_FAILS, JOB_FAILS } from "../shared/reading/document.js";
import { jobEnvironmentOf } from "../shared/reading/runtime-env.js";
import { onApplication } from "../shared/reading/serve-config.js";
import { APPLICATION, inServeConfig } from "../shared/serve-examples.js";
import { codeOf, type Import, importOf, isUndelivered, mountedFoldersOf } from "./delivery.js";

function onImport(visit: (own: Import, context: Context) => void): Hooks["service"] {
  return onApplication((app, context) => {
    const own = importOf(app);
    if (own) visit(own, context);
  });
}

const earlierCodeOf = (own: Import, context: Context): Code | undefined =>
  context.neighbours.earlier && codeOf(own, context, context.neighbours.earlier.neighbours);

function checkAttribute(own: Import, context: Context): void {
  const { module, attribute, ref, app } = own;
  const [found, earlier] = [codeOf(own, context), earlierCodeOf(own, context)];
  const start = `${capitalised(subjectOf(context))} imports`;
  if (!found) {
    const isMounted = mountedFoldersOf(context).some(
      ({ files }) => !files || [...files.keys()].some((path) => path.endsWith(`/${module.split(".").at(-1) ?? ""}.py`)),
    );
    if (!earlier || isMounted || context.neighbours.hasModule(module)) return;
    const message = `${start} the module ${code(module)}, but this change removes or renames its file (${WHERE}). ${APPLICATION_FAILS}.`;
    return context.report({ at: ref, message, because: [{ witness: earlier.at(1), isGone: true }] });
  }
  const { names, isDynamic } = found.module;
  if (isDynamic || names.has(attribute)) return;
  const applications = [...names].flatMap(([name, { is }]) => (is === "application" ? name : []));
  const usable = [...names].flatMap(([name, { is }]) => (is === "application" || is === "function" ? name : []));
  const added = earlier?.module.names.has(attribute) ? usable.filter((name) => !earlier.module.names.has(name)) : [];
  const meant = nearest(attribute, usable) ?? [added, applications].find(({ length }) => length === 1)?.[0];
  const witness = found.at(names.get(meant ?? applications.at(-1) ?? "")?.line ?? 1);
  context.report({
    at: ref,
    message: `${start} ${code(attribute)}, which ${cited(witness)} doesn't define. ${APPLICATION_FAILS}.${meant ? ` Did you mean ${code(meant)}?` : ""}`,
    because: becauseOf(witness),
    fix: writeFix(ref, meant && app.import_path?.replace(/\w+$/, meant)),
  });
}

function faultOf({ is, parameters }: PythonName, hasArguments: boolean): string | undefined {
  if (is === "deployment") return "is a deployment, and Serve needs an application. Import the result of its `.bind()`";
  if (is === "application" && hasArguments)
    return "is already bound, so it takes no `args`. Import a function that builds it, or remove `args`";
  if (is !== "function" || parameters === 1) return undefined;
  return `takes ${counted(parameters ?? 0, "parameter")}, and Serve calls a builder with exactly one: the map of \`args\``;
}

function checkDeployments(own: Import, context: Context): void {
  const found = codeOf(own, context);
  if (!found || found.module.isDynamic) return;
  const { names, deployments, hasOtherDeployments } = found.module;
  const earlier = earlierCodeOf(own, context)?.module.deployments;
  const isWhole = !hasOtherDeployments && /^(?:application|function)$/.test(names.get(own.attribute)?.is ?? "");
  const unused = [...deployments.keys()].filter(
    (name) => !own.app.deployments?.some((other) => known(() => other.name) === name),
  );
  each(own.app.deployments, ({ name, ref }) => {
    if (!name || deployments.has(name) || deployments.size === 0) return;
    // Serve numbers the deployments that share a name.
    if (deployments.has(name.replace(/_\d+$/, "")) || !(isWhole || (earlier?.has(name) && !names.has(name)))) return;
    const meant = nearest(name, unused) ?? (unused.length === 1 ? unused[0] : undefined);
    const witness = found.at(deployments.get(meant ?? "") ?? Math.min(...deployments.values()));
    context.report({
      at: under(ref, "name"),
      message: `${capitalised(subjectOf(context))} configures the deployment ${code(name)}, but ${cited(witness)} only has ${listed([...deployments.keys()].slice(0, 6).map(code))}. ${APPLICATION_FAILS}.`,
      because: becauseOf(witness),
      fix: writeFix(under(ref, "name"), meant),
    });
  });
}

function checkScript(job: JobSpec, context: Context): void {
  const head = jobHeadOf(job);
  const [command, ...others] = readScript(job.entrypoint ?? "").commands;
  const [program = "", ...rest] = command ? textsOf(command) : [];
  const script = /^(?:python[\d.]*|bash|sh)$/.test(programName(program))
    ? rest.find((word) => word !== "-u")
    : undefined;
  if (!head || others.length > 0 || !script || !/^[\w./-]+\.(?:py|sh)$/.test(script) || script.startsWith("-")) return;
  const folder = jobEnvironmentOf(context).env?.working_dir ?? head.workingDir;
  if (!script.startsWith("/") && !folder?.startsWith("/")) return;
  const path = posix.resolve(folder ?? "/", script);
  const mount = mountOf(head, path)?.mountPath;
  const { files, name, witness, isSingleFile } = mountedFoldersOf(context).find((own) => own.path === mount) ?? {};
  if (!files || isSingleFile || files.has(path)) return;
  const names = [...files.keys()].map((own) => posix.relative(mount ?? "", own));
  const scripts = names.filter((own) => posix.extname(own) === posix.extname(script));
  const written = posix.relative(mount ?? "", path);
  const meant = nearest(written, names) ?? (scripts.length === 1 ? scripts[0] : undefined);
  const shown = files.get(posix.join(mount ?? "", meant ?? "")) ?? witness;
  context.report({
    at: at(job, "entrypoint"),
    message: `${capitalised(subjectOf(context))} runs ${code(path)}, but ${code(mount ?? "")} is the ${shown ? cited(shown) : `ConfigMap ${code(name ?? "")}`}, mounted with only ${listed(names.slice(0, 5).map(code))}. ${JOB_FAILS}.`,
    because: shown && becauseOf(shown),
    offending: path,
    fix:
      meant && script.endsWith(written)
        ? writeFix(at(job, "entrypoint"), job.entrypoint?.replace(script, script.slice(0, -written.length) + meant))
        : undefined,
  });
}

const MODULE = "from ray import serve\n\n@serve.deployment\nclass Ranker:\n    pass\n\n";

const inImage = (rest: string): Record<string, string> => ({
  Dockerfile: "FROM rayproject/ray:2.56.0\nCOPY search.py .\n",
  "search.py": MODULE + rest,
});

const headWithImage = (image: string, pod = ""): string =>
  `rayClusterConfig:\n  workerGroupSpecs: (left out)\n  headGroupSpec:\n    template:\n      spec:\n${pod}        containers:\n          - name: ray-head\n            image: ${image}\n            resources:\n              limits: {cpu: 2, memory: 8Gi}`;

const serving = (config: string): string =>
  `${inServeConfig(config)}\n${headWithImage("registry.example.com/search:7")}`;
const onStockImage = (config: string): string =>
  `${inServeConfig(config)}\n${headWithImage("rayproject/ray:2.56.0", "        volumes: (left out)\n")}`;
const configuring = (name: string): string => serving(`${APPLICATION}\n    deployments:\n      - name: ${name}`);

const running = (script: string): string =>
  `entrypoint: python /app/${script}\nrayClusterSpec:\n${indented(headWith("volumeMounts:\n  - {name: code, mountPath: /app}"), 2)}\n        volumes:\n          - name: code\n            configMap: {name: code}`;

export const codePython: RuleTable = {
  title: "The code that a resource names",
  references: ["ray:python/ray/serve/_private/application_state.py"],
  rules: [
    {
      id: "code/module-not-delivered",
      severity: "warning",
      summary: "Nothing brings the application's module to a stock image",
      explanation:
        "The Ray project's images contain Ray and none of your code. Nothing is reported where a `runtime_env`, a volume, a command or a `postStart` hook may bring the module. This is only a warning because a mutating webhook may add a volume.",
      example: {
        in: "service",
        bad: onStockImage(APPLICATION),
        good: onStockImage(`${APPLICATION}\n    runtime_env:\n      working_dir: https://example.com/search.zip`),
      },
      waitsForOthers: true,
      service: onImport((own, context) => {
        if (!isUndelivered(own, context)) return;
        const message = `The pods run Ray's own image, and nothing brings them the module ${code(own.module)}: no \`runtime_env\`, volume or command. ${APPLICATION_FAILS}. Set \`runtime_env.working_dir\` to an archive of the code, or build an image that has it.`;
        context.report({ at: own.ref, message, offending: own.module });
      }),
    },
    {
      id: "code/missing-attribute",
      severity: "warning",
      summary: "`import_path` names something that the module doesn't define",
      explanation:
        "The module is read where the repository has [what is evidently deployed](../../neighbours.md#python). Nothing is reported for a module that makes names as it runs. This is only a warning because the image may have been built from other code.",
      example: {
        in: "service",
        beside: inImage("graph = Ranker.bind()\n"),
        bad: serving(APPLICATION),
        good: serving(APPLICATION.replace(":app", ":graph")),
      },
      service: onImport(checkAttribute),
    },
    {
      id: "code/not-an-application",
      severity: "warning",
      summary: "`import_path` names something that Serve cannot build an application from",
      explanation:
        "Serve takes a bound application without `args`, or a function with exactly one parameter, which gets `args`. Parameters with defaults count too.",
      references: ["ray:python/ray/serve/_private/api.py"],
      example: {
        in: "service",
        beside: inImage("def app(region, days=3):\n    return Ranker.bind()\n"),
        besideGood: inImage("def app(args):\n    return Ranker.bind()\n"),
        bad: serving(APPLICATION),
        good: serving(APPLICATION),
      },
      service: onImport((own, context) => {
        const found = codeOf(own, context);
        const name = found?.module.isDynamic ? undefined : found?.module.names.get(own.attribute);
        const given = context.written(under(own.app.ref, "args"));
        const fault = name && faultOf(name, isMap(given) && Object.keys(given).length > 0);
        if (!found || !name || !fault) return;
        const witness = found.at(name.line);
        const message = `${capitalised(subjectOf(context))} imports ${code(own.attribute)} from ${cited(witness)}, which ${fault}. ${APPLICATION_FAILS}.`;
        context.report({ at: own.ref, message, because: becauseOf(witness) });
      }),
    },
    {
      id: "code/missing-deployment",
      severity: "warning",
      summary: "The config names a deployment that the code doesn't have",
      explanation:
        "An entry of `deployments` must have the name of a deployment in the application: its class's or function's, or the one that `name=` gives it. Where the module also binds deployments from other modules, a name is only reported if the change removes it.",
      example: {
        in: "service",
        beside: inImage("app = Ranker.bind()\n"),
        bad: configuring("ranker"),
        good: configuring("Ranker"),
      },
      service: onImport(checkDeployments),
    },
    {
      id: "code/missing-script",
      severity: "warning",
      summary: "The entrypoint's script is not in the ConfigMap that is mounted there",
      explanation:
        "A ConfigMap's mount hides whatever the image has in that folder, and holds a file for each key, or only those that `items` lists.",
      references: ["kubernetes:pkg/volume/configmap/configmap.go"],
      example: {
        in: "job",
        beside: beside(objectText("v1", "ConfigMap", "code", "data:\n  train.py: import ray")),
        bad: running("finetune.py"),
        good: running("train.py"),
      },
      job: checkScript,
    },
  ],
};
