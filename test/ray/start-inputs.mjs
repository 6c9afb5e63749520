// `ray start`, the autoscaler, and a job's submission.
import { combinations, flow } from "./manifests.mjs";

const quoted = (text) => JSON.stringify(text);
const params = (entries) => ({
  rayStartParams: flow(Object.fromEntries(Object.entries(entries).map(([key, text]) => [key, quoted(text)]))),
});

const FLAG_VALUES = [
  ...["", "true", "false", "True", "0", "1", "-1", "0.5", "500m", "2Gi", "1e3", "text", "'2'", "a b"],
  ...["80", "1024", "6379", "8080", "10001", "15000", "65535", "65536", "1000000000"],
];
const JSON_VALUES = ["{}", "'{}'", '{"a": 1}', '{"a":1}', "'[]'", String.raw`"{\"a\": 1}"`, "'{a: 1}'", "a=1"];
const AMOUNTS = [
  '"a": 1',
  '"a": 0.5',
  '"a": 1.0',
  '"a": -1',
  '"a": "1"',
  '"CPU": 1',
  '"GPU": 1',
  '"memory": 1',
  '"TPU": 4',
];
const OWN_VALUES = {
  resources: [...JSON_VALUES, ...AMOUNTS.map((entry) => `'{${entry}}'`)],
  "system-config": [
    ...JSON_VALUES,
    `'{"health_check_period_ms": 5000}'`,
    `'{"object_spilling_config": {"type": "filesystem"}}'`,
    String.raw`'{"object_spilling_config": "{\"type\": \"filesystem\", \"params\": {\"directory_path\": \"/tmp/spill\"}}"}'`,
  ],
  labels: [
    "a=b",
    "a=b,c=d",
    "a=b c",
    "a:b",
    "a=b=c",
    "a=-b",
    `'{"a": "b"}'`,
    `'{"a": 1}'`,
    "ray.io/market-type=spot",
    `'{"ray.io/a": "b"}'`,
  ],
  "temp-dir": [
    "/tmp/ray",
    "tmp/ray",
    ...[40, 43, 44, 45, 60].map((length) => "/mnt/".padEnd(length, "volume/").replace(/\/$/, "s")),
  ],
  "worker-port-list": ["20000,20001", "20000,", "20000-20010", "20000,6379", "20000,20000"],
  "object-store-memory": ["78643199", "78643200", "40000000000"],
  "redis-password": ["'a b'", "a&b", "a'b", "a(b", "a)b", "a;b"],
  "node-name": ["a(b"],
};

function addFlags(inputs) {
  const { cluster, schemas } = inputs;
  for (const role of ["head", "worker"]) {
    const starting = (entries) => cluster({ [role]: params(entries) });
    for (const { name, choices } of schemas.flags) {
      const values = [...FLAG_VALUES, ...choices, ...(OWN_VALUES[name] ?? [])];
      inputs.each(`start ${role} ${name}`, values, (value) => starting({ [name]: value }));
      inputs.add(`start ${role} ${name} with underscores`, starting({ [name.replaceAll("-", "_")]: "2" }));
    }
    for (const name of [
      "redis-port",
      "num-cpu",
      ...inputs.releases.flatMap(({ flags }) => flags.map(({ name }) => name)),
    ])
      inputs.add(`start ${role} ${name}`, starting({ [name]: "7000" }));
    const ports = [undefined, "0", "6000", "20000", "30000"];
    inputs.each(`start ${role}`, combinations({ "min-worker-port": ports, "max-worker-port": ports }), starting);
    const names = ["cpu", "CPU", "GPU", "memory", "licence", "object_store_memory", "TPU"];
    const amounts = combinations({ name: names, amount: ["0", "1", "-1", "0.5", "500m", "2Gi"] });
    const labels = ["{a: b}", "{ray.io/market-type: spot}", "{example.com/a: b.c_d}", '{a: ""}', "{a: b c}"];
    for (const enableInTreeAutoscaling of [undefined, "true"]) {
      const name = `${enableInTreeAutoscaling ? "autoscaler" : "start"} ${role}`;
      const withGroup = (fields) => cluster({ enableInTreeAutoscaling, [role]: fields });
      inputs.each(`${name} resources`, amounts, (one) =>
        withGroup({ resources: flow({ [one.name]: quoted(one.amount) }) }),
      );
      inputs.each(`${name} labels`, labels, (value) => withGroup({ labels: value }));
    }
  }
}

function addAutoscaler(inputs) {
  const sizes = [
    "{}",
    "{requests: {cpu: 2}}",
    "{limits: {cpu: 500m}}",
    "{limits: {memory: 8Gi}}",
    "{limits: {cpu: 2, google.com/tpu: 4}}",
  ];
  for (const role of ["head", "worker"]) {
    const scaled = (fields) => inputs.cluster({ enableInTreeAutoscaling: "true", [role]: fields });
    const groups = combinations({
      size: sizes,
      rayStartParams: [undefined, "{}", '{num-cpus: "1"}'],
      resources: [undefined, '{CPU: "1"}'],
    });
    inputs.each(`autoscaler ${role}`, groups, scaled);
    for (const name of ["num-cpus", "num-gpus", "memory", "resources"])
      inputs.each(`autoscaler ${role} ${name}`, OWN_VALUES[name] ?? ["0", "2", "+2", "'2'", "2.0", "false"], (value) =>
        scaled(params({ [name]: value })),
      );
  }
}

const ARGUMENTS = [
  "1",
  "'a b'",
  "a(1)",
  "'a(1)'",
  "'a (1)'",
  `"'a(1)'"`,
  "it's",
  `"it's"`,
  `"it's so"`,
  "'a`b'",
  "'<'",
  "'a|b'",
  `'{"a":1}'`,
  `'{"a": 1}'`,
  "'[1,2]'",
  "'a;b'",
  "'a)'",
  `'say "a"'`,
  "'#1'",
  '"a',
];
const ENTRYPOINTS = [
  ...ARGUMENTS.map((argument) => `python a.py --x ${argument}`),
  ...[
    ";",
    " &",
    " &&",
    " |",
    " ||",
    " # later",
    " && python b.py",
    "; python b.py",
    " | tee log",
    "\npython b.py",
    " 2>&1",
    " \\\n  --x 1",
  ].map((rest) => `python a.py${rest}`),
  ...[
    "print(1)",
    "'print(1)'",
    `"print('a')"`,
    "'import ray; ray.init()'",
    `"import ray;ray.init()"`,
    `'print("a b")'`,
  ].map((code) => `python -c ${code}`),
  ...[
    "bash -c 'python a.py && python b.py'",
    "(python a.py)",
    "(cd src && python a.py)",
    "A=1 python a.py",
    "&& python a.py",
  ],
  ...[
    "for i in 1 2; do python a.py; done",
    "if true; then python a.py; fi",
    "while true; do python a.py; done",
    "{ python a.py; }",
  ],
];
const RESOURCES = [
  ...AMOUNTS.map((entry) => `{${entry}}`),
  '{"object_store_memory": 1}',
  '{"TPU": 3}',
  '{"a": 1}\n',
  '{\n  "a": 1\n}',
  "{'a': 1}",
  "a: 1",
  "{}",
  "[]",
  "1",
  "null",
];

function addJobs(inputs) {
  for (const submissionMode of [undefined, "HTTPMode"]) {
    const name = submissionMode ? "http-job" : "job";
    const withField = (key) => (value) => inputs.job({ submissionMode, [key]: value });
    inputs.each(`${name} entrypoint`, ENTRYPOINTS.map(quoted), withField("entrypoint"));
    inputs.each(`${name} entrypointResources`, RESOURCES.map(quoted), withField("entrypointResources"));
    for (const key of ["entrypointNumCpus", "entrypointNumGpus"])
      inputs.each(`${name} ${key}`, ["0", "0.5", "1", "1.5", "2", "-1", "0.00001"], withField(key));
  }
}

export function addStartInputs(inputs) {
  addFlags(inputs);
  addAutoscaler(inputs);
  addJobs(inputs);
}
