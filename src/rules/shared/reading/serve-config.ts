import { getOrCreate } from "../../../data/collections.js";
import { at, under } from "../../../data/ref.js";
import type { ValueMap } from "../../../data/value.js";
import type { RayServiceSpec } from "../../../model/kuberay/schema/service-spec.js";
import { each, known } from "../../../model/kubernetes/unknown.js";
import { type Context, move, unsafeFix } from "../../rule.js";
import { list, section } from "./collections.js";
import { CONFIG_REFUSED, type Deployment, deployment, environment, freeMap, logging, recent } from "./deployment.js";
import { openDocument } from "./document.js";
import { builderArguments, type LlmModel } from "./llm-model.js";
import { MIDDLE_RAY } from "./release.js";
import { anything, between, flag, number, oneOf, text, whole } from "./scalars.js";
import { after, nullable, type Reader, refOf, refuse, required, type ShapeType, type Site } from "./shape.js";

const applicationFields = {
  name: text,
  route_prefix: nullable(text),
  import_path: required(text),
  runtime_env: environment,
  args: builderArguments,
  deployments: list(deployment),
  logging_config: nullable(logging),
  autoscaling_policy: recent(nullable(freeMap)),
  external_scaler_enabled: recent(flag),
};
const application = section(applicationFields, {
  refuses: ["host", "port"],
  synonyms: { route: "route_prefix", prefix: "route_prefix", arguments: "args" },
});

const serveConfig = section(
  {
    proxy_location: oneOf(["EveryNode", "HeadOnly", "Disabled"], { NoServer: "Disabled" }),
    http_options: section(
      {
        host: text,
        port: whole(between(0, 65535)),
        root_path: text,
        request_timeout_s: nullable(number()),
        keep_alive_timeout_s: whole(),
        ssl_keyfile: recent(nullable(text)),
        ssl_certfile: recent(nullable(text)),
        ssl_keyfile_password: recent(nullable(text)),
        ssl_ca_certs: recent(nullable(text)),
      },
      { synonyms: { location: "proxy_location" } },
    ),
    grpc_options: section({
      port: whole(),
      grpc_servicer_functions: list(text),
      request_timeout_s: recent(nullable(number())),
    }),
    logging_config: nullable(logging),
    applications: required(list(application)),
    target_capacity: nullable(number(between(0, 100))),
    controller_options: after(MIDDLE_RAY, anything),
  },
  { synonyms: { apps: "applications" } },
);

export type ServeConfig = ShapeType<typeof serveConfig>;
export type Application = ShapeType<typeof application>;

export interface ServeReading {
  reader: Reader;
  config?: ServeConfig;
  /** The field is absent, or holds nothing. */
  isBlank?: boolean;
}

/** The format of the removed `serveConfig`, and of one application's own file. */
function refuseSingleApplication(root: ValueMap, site: Site): void {
  const ref = refOf(site);
  const keys = Object.keys(root).filter((key) => Object.hasOwn(applicationFields, key));
  refuse(site, "missing-field", {
    at: under(ref, "import_path"),
    message: `This is the config of a single application, but \`serveConfigV2\` needs a list of them, so ${site.outcome}. Put it in an item of \`applications\`.`,
    fix: unsafeFix(
      "Move it into `applications`",
      ...keys.map((key) => move(under(ref, key), under(ref, "applications", 0, key))),
    ),
  });
}

function readServeConfig(service: RayServiceSpec, context: Context): ServeReading {
  const ref = at(service, "serveConfigV2");
  const { site, root } = openDocument(ref, context, {
    family: "serve",
    unreadable: "the operator deploys nothing and the RayService never turns ready",
    refused: CONFIG_REFUSED,
  });
  const { reader } = site;
  if (!root) return { reader, isBlank: (context.written(ref) ?? null) === null };
  if (Object.keys(root).length === 0) return { reader, isBlank: true };
  if ("applications" in root || !("import_path" in root)) return { reader, config: serveConfig.read(root, site) };
  refuseSingleApplication(root, site);
  return { reader };
}

const readings = new WeakMap<Context, ServeReading>();

export function serveOf(service: RayServiceSpec, context: Context): ServeReading {
  return getOrCreate(readings, context, () => readServeConfig(service, context));
}

export function eachApplication(service: RayServiceSpec, context: Context, visit: (app: Application) => void): void {
  each(serveOf(service, context).config?.applications, visit);
}

export function eachDeployment(
  service: RayServiceSpec,
  context: Context,
  visit: (deployment: Deployment, app: Application) => void,
): void {
  eachApplication(service, context, (app) => each(app.deployments, (item) => visit(item, app)));
}

export function eachModel(app: Application, visit: (model: LlmModel) => void): void {
  each(
    known(() => app.args?.llm_configs),
    visit,
  );
}
