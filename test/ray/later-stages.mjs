// The oracle stops before a node or a replica starts. These are the errors whose cause only shows after that.

const NOT_RAYS_OWN = /^(?:schema|cluster|job|service|pod)\//;

/** Each is a stage, the rule, and the inputs by their names. */
const STAGES = [
  ["The scheduler finds no node", /^capacity\/\w+-fits-no-node$/, /./],
  ["A server binds the port", /^(?:ray\/start-param-value|serve\/invalid-value)$/, /port = "(?:-1|65536|\d{10})"$/],
  ["The worker starts a cluster of its own", /^ray\/head-only-param$/, /^start worker head = "true"$/i],
  ["Python imports the application", /^serve\/invalid-import-path$/, /import_path = "\d\.\d"$/],
  ["The node downloads the archive", /^env\/unusable-uri$/, /gcs:\/\/|working_dir = ".*\.whl"$/],
  ["The node starts the worker process", /^env\/invalid-value$/, /\.(?:py_executable|image_uri|container) = /],
  ["The driver calls `ray.init`", /^env\/invalid-value$/, /^env http-job\.worker_process_setup_hook = /],
  ["Ray creates the placement group", /^serve\/invalid-value$/, /^llm bundle\.licence = "-1"$/],
  [
    "vLLM checks its arguments",
    /^serve\/invalid-value$/,
    /_parallel_size = "(?:false|0|-1)"$|gpu_memory_utilization = "90"$/,
  ],
];

export function laterStageOf({ rule }, { name }) {
  if (NOT_RAYS_OWN.test(rule)) return "Kubernetes or KubeRay rejects the resource";
  return STAGES.find(([, rules, inputs]) => rules.test(rule) && inputs.test(name))?.[0];
}
