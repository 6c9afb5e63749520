import { getOrCreate } from "../../data/collections.js";
import { type Ref, under } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { RAY_FACTS } from "../../model/ray/releases.js";
import { type Context, type Report, type RuleTable, set, unsafeFix, writeFix } from "../rule.js";
import { reportConfigError } from "../shared/ray-releases.js";
import { APPLICATION_FAILS, CONFIG_REJECTED } from "../shared/reading/document.js";
import { type Application, onApplication, onDeployment, serveOf } from "../shared/reading/serve-config.js";
import { applicationExample, configExample, withModels } from "../shared/serve-examples.js";

const IDENTIFIER = /^[\p{L}_][\p{L}\p{N}_]*$/u;

/** Each item whose key an earlier item has, with that item and the key. */
function repeats<Item>(items: Item[] | undefined, keyOf: (item: Item) => string | undefined): [Item, Item, string][] {
  const firsts = new Map<string, Item>();
  const found: [Item, Item, string][] = [];
  each(items, (item) => {
    const key = keyOf(item);
    if (key === undefined) return;
    const first = getOrCreate(firsts, key, () => item);
    if (first !== item) found.push([item, first, key]);
  });
  return found;
}

const fieldOrItem = (app: Application, key: "name" | "route_prefix"): Ref =>
  app[key] === undefined ? app.ref : under(app.ref, key);

/** Undefined for an application that accepts no HTTP requests. */
function routeOf(app: Application, { written }: Context): string | undefined {
  return written(under(app.ref, "route_prefix")) === null ? undefined : (app.route_prefix ?? "/");
}

/** The import path that is meant by a file path such as `./src/main.py:app`. */
function asModulePath(path: string): string | undefined {
  const [file = "", attribute, ...more] = path.split(":");
  const module = file.replace(/^\.\//, "").replace(/\.py$/, "").replaceAll("/", ".");
  return attribute && more.length === 0 && /^[\w-][\w.-]*$/.test(module) ? `${module}:${attribute}` : undefined;
}

function importProblem(path: string): Pick<Report, "message" | "severity"> | undefined {
  const split = path.includes(":") ? path.indexOf(":") : path.lastIndexOf(".");
  const [module, attribute] = [path.slice(0, Math.max(split, 0)), path.slice(split + 1)];
  if (!module || !attribute || attribute.includes(":"))
    return { message: `does not specify both a module and a variable. ${CONFIG_REJECTED}` };
  if (module.includes("/") || module.startsWith("."))
    return { message: `is a file path, which Python cannot import. ${APPLICATION_FAILS}` };
  if (module.endsWith(".py") || path === `${module}.py`)
    return {
      message: `refers to a file, but Python reads \`py\` as a separate name. ${APPLICATION_FAILS}`,
      severity: "warning",
    };
  if (!IDENTIFIER.test(attribute)) return { message: `does not end with a variable name. ${APPLICATION_FAILS}` };
  return undefined;
}

export const serveApplications: RuleTable = {
  title: "Serve applications",
  references: ["ray:python/ray/serve/schema.py"],
  rules: [
    {
      id: "serve/application-name-clash",
      severity: "error",
      summary: "An application's name is empty or is used twice",
      explanation:
        "Serve rejects the whole config unless each application has a unique name. An application without `name` is named `default`.",
      example: configExample(
        "applications:\n  - import_path: search:app\n    route_prefix: /search\n  - import_path: rank:app\n    route_prefix: /rank",
        "applications:\n  - name: search\n    import_path: search:app\n    route_prefix: /search\n  - name: rank\n    import_path: rank:app\n    route_prefix: /rank",
      ),
      service(_service, context) {
        const apps = serveOf(context).config?.applications;
        each(apps, (app) => {
          if (app.name !== "") return;
          const message = `The application name is empty. ${CONFIG_REJECTED}. Set a name.`;
          context.report({ at: under(app.ref, "name"), message });
        });
        for (const [app, first, name] of repeats(apps, ({ name = "default" }) => name || undefined))
          context.report({
            at: fieldOrItem(app, "name"),
            message: `Two applications are named ${code(name)}${app.name && first.name ? "" : ", which is the default"}. ${CONFIG_REJECTED}. Give each application a unique \`name\`.`,
            also: [{ at: fieldOrItem(first, "name"), message: "The other application" }],
            offending: name,
          });
      },
    },
    {
      id: "serve/route-clash",
      severity: "error",
      summary: "Two applications have the same route prefix",
      explanation:
        "Serve rejects the whole config. The default `route_prefix` is `/`. Use `route_prefix: null` for an application that accepts no HTTP requests.",
      example: configExample(
        "applications:\n  - name: search\n    import_path: search:app\n  - name: rank\n    import_path: rank:app",
        "applications:\n  - name: search\n    import_path: search:app\n  - name: rank\n    import_path: rank:app\n    route_prefix: /rank",
      ),
      service(_service, context) {
        const apps = serveOf(context).config?.applications;
        for (const [app, first, route] of repeats(apps, (app) => routeOf(app, context)))
          context.report({
            at: fieldOrItem(app, "route_prefix"),
            message: `Two applications have the route prefix ${code(route)}${app.route_prefix && first.route_prefix ? "" : ", which is the default"}. ${CONFIG_REJECTED}. Give each application a unique \`route_prefix\`, or use \`null\` for no HTTP route.`,
            also: [{ at: fieldOrItem(first, "route_prefix"), message: "The other application" }],
            offending: route,
          });
      },
    },
    {
      id: "serve/invalid-route",
      severity: "error",
      summary: "A route prefix is invalid",
      explanation:
        "A prefix must start with `/`, must not end with `/` unless it is just `/`, and must not contain braces. Path parameters belong in the application's own routes. `None` is a string in YAML, so use `null` for no route.",
      references: ["ray:python/ray/serve/_private/utils.py"],
      example: applicationExample("route_prefix: /search/", "route_prefix: /search"),
      service: onApplication(({ ref, route_prefix: route }, context) => {
        if (route === undefined) return;
        const problem = /[{}]/.test(route)
          ? "contains braces"
          : !route.startsWith("/")
            ? "does not start with `/`"
            : route !== "/" && route.endsWith("/") && "ends with `/`";
        if (!problem) return;
        const at = under(ref, "route_prefix");
        const meant = route === "None" ? null : `/${route.split("/").filter(Boolean).join("/")}`;
        const canFix = problem !== "contains braces";
        context.report({
          at,
          message: `The route prefix ${code(route)} ${problem}. ${APPLICATION_FAILS}. ${canFix ? `Use ${code(meant)}.` : "Keep the fixed part here, and match the rest in the application."}`,
          fix: canFix ? unsafeFix(`Use ${code(meant)}`, set(at, meant)) : undefined,
        });
      }),
    },
    {
      id: "serve/invalid-import-path",
      severity: "error",
      summary: "`import_path` does not specify a module and a variable",
      explanation:
        "Use `package.module:variable` or `package.module.variable`, relative to the `working_dir` or to the image's Python path. A file path or an expression such as `Model.bind()` cannot be imported.",
      example: configExample(
        "applications:\n  - name: search\n    import_path: src/search.py:app",
        "applications:\n  - name: search\n    import_path: src.search:app",
      ),
      service: onApplication(({ ref, import_path: path }, context) => {
        const problem = path === undefined ? undefined : importProblem(path);
        if (path === undefined || !problem) return;
        const at = under(ref, "import_path");
        const fixed = asModulePath(path);
        const meant = fixed && !importProblem(fixed) ? fixed : undefined;
        context.report({
          ...problem,
          at,
          message: `The import path ${code(path)} ${problem.message}. Use ${meant ? code(meant) : "the form `package.module:variable`"}.`,
          fix: writeFix(at, meant),
        });
      }),
    },
    {
      id: "serve/deployment-listed-twice",
      severity: "warning",
      summary: "An application lists the same deployment twice",
      explanation:
        "Entries of `deployments` only override the deployment of that name in the code. A second entry does not create a second deployment: its options replace the options of the first entry.",
      references: ["ray:python/ray/serve/_private/application_state.py"],
      example: applicationExample(
        "deployments:\n  - name: Ranker\n    num_replicas: 2\n  - name: Ranker\n    num_replicas: 1",
        "deployments:\n  - name: Ranker\n    num_replicas: 2\n  - name: Embedder\n    num_replicas: 1",
      ),
      service: onApplication((app, context) => {
        for (const [deployment, first, name] of repeats(app.deployments, ({ name }) => name))
          context.report({
            at: under(deployment.ref, "name"),
            message: `The deployment ${code(name)} is listed twice, so these options replace the earlier ones. Merge the entries, or correct the name.`,
            also: [{ at: under(first.ref, "name"), message: "The first entry" }],
          });
      }),
    },
    {
      id: "serve/model-id-clash",
      severity: "error",
      summary: "Two models of a `ray.serve.llm` application have the same `model_id`",
      explanation:
        "Requests choose a model by its `model_id`, so the application fails to deploy if two models have the same id. This was verified for Ray 2.52 to 2.58, and is a warning on other releases.",
      references: ["ray:python/ray/llm/_internal/serve/core/ingress/builder.py"],
      example: { in: "service", bad: withModels(["chat", "chat"]), good: withModels(["chat", "code"]) },
      service: onApplication(({ args }, context) => {
        for (const [model, first, id] of repeats(args?.llm_configs, (model) => model.model_loading_config?.model_id)) {
          const report = {
            at: under(model.ref, "model_loading_config", "model_id"),
            message: `Two models have the id ${code(id)}. ${APPLICATION_FAILS}. Give each model a unique \`model_id\`.`,
            also: [{ at: under(first.ref, "model_loading_config", "model_id"), message: "The other model" }],
          };
          reportConfigError(context, report, RAY_FACTS.serveLlm);
        }
      }),
    },
    {
      id: "serve/external-scaler-with-autoscaling",
      severity: "error",
      summary: "An application with an external scaler has an autoscaled deployment",
      explanation:
        "With `external_scaler_enabled`, Ray 2.54 to 2.58 reject the whole config if a deployment has `autoscaling_config` or `num_replicas: auto`. On other releases this is a warning.",
      example: applicationExample(
        "external_scaler_enabled: true\ndeployments:\n  - name: Ranker\n    num_replicas: auto",
        "external_scaler_enabled: true\ndeployments:\n  - name: Ranker\n    num_replicas: 1",
      ),
      service: onDeployment((deployment, context, app) => {
        if (!app.external_scaler_enabled) return;
        const isAuto = known(() => deployment.num_replicas) === "auto";
        if (!isAuto && !deployment.autoscaling_config) return;
        const report = {
          at: under(deployment.ref, isAuto ? "num_replicas" : "autoscaling_config"),
          message: `The deployment uses autoscaling, but its application uses an external scaler. ${CONFIG_REJECTED}. Use only one of them.`,
          also: [{ at: under(app.ref, "external_scaler_enabled"), message: "The external scaler is enabled here" }],
        };
        reportConfigError(context, report, RAY_FACTS.fieldsAfter252);
      }),
    },
  ],
};
