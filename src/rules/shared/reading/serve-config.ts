import { at, under } from "../../../data/ref.js";
import type { ValueMap } from "../../../data/value.js";
import { derived } from "../../../model/derived.js";
import { each } from "../../../model/kubernetes/unknown.js";
import { RAY_FACTS } from "../../../model/ray/releases.js";
import { type Context, type Hooks, move, unsafeFix } from "../../rule.js";
import { listOf, section } from "./collections.js";
import { autoscalingPolicy, type Deployment, deployment, environment, logging, type Scaling } from "./deployment.js";
import { openDocument } from "./document.js";
import { builderArguments, type LlmArguments, modelsIn } from "./llm-builders.js";
import type { LlmModel } from "./llm-model.js";
import { anything, between, bool, choiceOf, int, number, str } from "./scalars.js";
import { added, after239, after252, nullable, type Reader, required, type ShapeType, type Site } from "./shape.js";

const applicationFields = {
  name: str,
  route_prefix: nullable(str),
  import_path: required(str),
  runtime_env: environment,
  args: builderArguments,
  deployments: listOf(deployment),
  logging_config: nullable(logging),
  autoscaling_policy: after239(nullable(autoscalingPolicy)),
  external_scaler_enabled: after252(bool),
};
const application = section(applicationFields, {
  rejects: ["host", "port"],
  synonyms: { route: "route_prefix", prefix: "route_prefix", arguments: "args" },
});

export const serveConfig = section(
  {
    proxy_location: choiceOf(["EveryNode", "HeadOnly", "Disabled"], { NoServer: "Disabled" }),
    http_options: section(
      {
        host: str,
        port: int(between(0, 65535)),
        root_path: str,
        request_timeout_s: nullable(number()),
        keep_alive_timeout_s: int(),
        ssl_keyfile: after239(nullable(str)),
        ssl_certfile: after239(nullable(str)),
        ssl_keyfile_password: after239(nullable(str)),
        ssl_ca_certs: after239(nullable(str)),
      },
      { synonyms: { location: "proxy_location" } },
    ),
    grpc_options: section({
      port: int(),
      grpc_servicer_functions: listOf(str),
      request_timeout_s: after239(nullable(number())),
    }),
    logging_config: nullable(logging),
    applications: required(listOf(application)),
    target_capacity: nullable(number(between(0, 100))),
    controller_options: added(RAY_FACTS.fieldsAfter254, anything),
  },
  { synonyms: { apps: "applications" } },
);

export type ServeConfig = ShapeType<typeof serveConfig>;
export type Application = ShapeType<typeof application>;

interface ServeReading {
  reader: Reader;
  config?: ServeConfig;
  /** The field is absent, or empty. */
  isBlank?: boolean;
}

/** The format of the removed `serveConfig`, and of one application's own file. */
function rejectSingleApplication(root: ValueMap, site: Site): void {
  const ref = site.ref;
  const keys = Object.keys(root).filter((key) => Object.hasOwn(applicationFields, key));
  site.reject("missing-field", {
    at: under(ref, "import_path"),
    message: `This is the config of a single application, but \`serveConfigV2\` requires a list of applications. ${site.outcome}. Move the fields into an item of \`applications\`.`,
    fix: unsafeFix(
      "Move it into `applications`",
      ...keys.map((key) => move(under(ref, key), under(ref, "applications", 0, key))),
    ),
  });
}

/** A RayService's `serveConfigV2`. */
export const serveOf = derived((context: Context): ServeReading => {
  const ref = at(context.resource.spec, "serveConfigV2");
  const { site, root } = openDocument(ref, context, "serve");
  const { reader } = site;
  if (!root) return { reader, isBlank: (context.written(ref) ?? null) === null };
  if (Object.keys(root).length === 0) return { reader, isBlank: true };
  if ("applications" in root || !("import_path" in root)) return { reader, config: serveConfig.read(root, site) };
  rejectSingleApplication(root, site);
  return { reader };
});

export function eachApplication(context: Context, visit: (app: Application) => void): void {
  each(serveOf(context).config?.applications, visit);
}

export function eachDeployment(context: Context, visit: (deployment: Deployment) => void): void {
  eachApplication(context, (app) => each(app.deployments, visit));
}

export function eachModel(context: Context, visit: (model: LlmModel, args: LlmArguments) => void): void {
  eachApplication(context, ({ args }) => args && each(modelsIn(args), (model) => visit(model, args)));
}

/** A deployment's options, wherever they are written. */
export type Options = Omit<Deployment, "user_config">;

/** The deployments that a builder of `ray.serve.llm` makes besides its models. */
function eachFrontDeployment(context: Context, visit: (options: Options) => void): void {
  eachApplication(context, ({ args }) =>
    each(["ingress_deployment_config", "proxy_deployment_config"] as const, (key) => args?.[key] && visit(args[key])),
  );
}

/** Every deployment that a builder of `ray.serve.llm` makes, where the config gives its options. */
export function eachLlmDeployment(
  context: Context,
  visit: (options: Scaling & Pick<Options, "ray_actor_options">) => void,
): void {
  eachModel(context, ({ deployment_config: options }) => options && visit(options));
  eachFrontDeployment(context, visit);
}

/** A `service` hook that gets each application. */
export function onApplication(hook: (app: Application, context: Context) => void): Hooks["service"] {
  return (_service, context) => eachApplication(context, (app) => hook(app, context));
}

/** A `service` hook that gets each deployment. */
export function onDeployment(
  hook: (deployment: Deployment, context: Context, app: Application) => void,
): Hooks["service"] {
  return onApplication((app, context) => each(app.deployments, (item) => hook(item, context, app)));
}

/** The same, which also gets the deployments that `ray.serve.llm` puts in front of its models. */
export function onOptions(hook: (options: Options, context: Context) => void): Hooks["service"] {
  return (_service, context) => {
    eachDeployment(context, (deployment) => hook(deployment, context));
    eachFrontDeployment(context, (options) => hook(options, context));
  };
}
