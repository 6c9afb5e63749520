// The frames of the generated inputs. Each value is YAML on one line, so that it stays as a user would write it.

export const flow = (entries) =>
  `{${Object.entries(entries)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}: ${value}`)
    .join(", ")}}`;

export const indented = (text, by) => text.replace(/^/gm, " ".repeat(by));

/** A block map. */
export const lines = (entries) =>
  Object.entries(entries)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => (value.includes("\n") ? `${key}:\n${indented(value.trim(), 2)}` : `${key}: ${value}`))
    .join("\n") + "\n";

export const items = (...maps) => `${maps.map((map) => `- ${indented(map.trim(), 2).slice(2)}`).join("\n")}\n`;

function group(name, image, { size = "{limits: {cpu: 16, memory: 32Gi, nvidia.com/gpu: 8}}", ...fields } = {}) {
  const containers = items(lines({ name, image, resources: size }));
  return { rayStartParams: "{}", ...fields, template: lines({ spec: lines({ containers }) }) };
}

export function framesFor(ray) {
  const resource = (kind, spec) =>
    `apiVersion: ray.io/v1\nkind: ${kind}\nmetadata:\n  name: demo\nspec:\n${indented(spec.trim(), 2)}\n`;
  const clusterSpec = ({ head, worker, ...fields } = {}, image = `rayproject/ray:${ray}`) =>
    lines({
      ...fields,
      headGroupSpec: lines(group("head", image, head)),
      workerGroupSpecs: items(
        lines({
          groupName: "workers",
          replicas: "4",
          minReplicas: "4",
          maxReplicas: "4",
          ...group("worker", image, worker),
        }),
      ),
    });
  const text = (key, yaml) => (yaml === undefined ? "" : `${key}: |\n${indented(yaml.trim(), 2)}\n`);
  const service = (config, image) =>
    resource("RayService", text("serveConfigV2", config) + lines({ rayClusterConfig: clusterSpec({}, image) }));
  const application = (fields) => lines({ name: "search", import_path: "search:app", ...fields });
  const app = (fields, top) => service(lines({ applications: items(application(fields)), ...top }));
  return {
    cluster: (fields) => resource("RayCluster", clusterSpec(fields)),
    job: (fields, environment) =>
      resource(
        "RayJob",
        text("runtimeEnvYAML", environment) +
          lines({ entrypoint: "python a.py", ...fields, rayClusterSpec: clusterSpec() }),
      ),
    app,
    apps: (...all) => service(lines({ applications: items(...all.map(application)) })),
    deployment: (fields, rest) => app({ ...rest, deployments: items(lines({ name: "Ranker", ...fields })) }),
    llm: (builder, args) =>
      service(
        lines({ applications: items(application({ import_path: `ray.serve.llm:${builder}`, args })) }),
        `rayproject/ray-llm:${ray}-py311-cu128`,
      ),
  };
}

/** Given to every field: each type, the boundaries, and what people bring along from Kubernetes and Python. */
export const ANY_VALUES = [
  ...["null", "true", "false", "0", "1", "2", "-1", "0.5", "2.5", "2.0", "2147483648"],
  ...['"2"', '"true"', '""', "text", "None", "30s", "500m", "8Gi"],
  ...["[]", "[a]", "{}", "{a: 1}"],
];

/** Collects inputs. Each is a name, whether it is about Serve LLM, and a manifest. */
export class Inputs {
  all = new Map();

  /** @param releases The schemas of every release, whose other flags and fields are tried on this one too. */
  constructor(schemas, releases) {
    Object.assign(this, { schemas, releases }, framesFor(schemas.ray));
  }

  add(name, manifest) {
    if (!this.all.has(manifest)) this.all.set(manifest, { name, isLlm: name.startsWith("llm"), manifest });
  }

  each(name, values, build) {
    for (const value of values)
      this.add(`${name} = ${String(JSON.stringify(value)).replaceAll('\\"', '"')}`, build(value));
  }

  /** Every field of one of Ray's schemas with every value, its own values in `own`, and a misspelling. */
  fields(name, schema, build, own = {}) {
    const declared = Array.isArray(schema) ? schema : this.schemas.fields[schema];
    if (declared.length === 0) return;
    const foreign = this.releases.flatMap(({ fields }) => fields[schema] ?? []);
    for (const key of new Set([...declared, ...foreign, ...Object.keys(own)])) {
      const values = declared.includes(key) ? [...ANY_VALUES, ...(own[key] ?? [])] : (own[key] ?? ["1"]);
      this.each(`${name}.${key}`, values, (value) => build({ [key]: value }));
      if (key.includes("_"))
        this.add(`${name}.${key} with dashes`, build({ [key.replaceAll("_", "-")]: own[key]?.[0] ?? "1" }));
    }
    this.add(`${name}.colour`, build({ colour: "1" }));
  }
}

/** Each way to choose one value for every key. */
export const combinations = (choices) =>
  Object.entries(choices).reduce(
    (all, [key, values]) => all.flatMap((one) => values.map((value) => ({ ...one, [key]: value }))),
    [{}],
  );
