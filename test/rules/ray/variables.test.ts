import { testRule } from "../../support/harness.js";
import { AUTOSCALING, env, GPU_LIMIT, known, params } from "../../support/ray-cases.js";

const TLS = env({
  RAY_USE_TLS: "1",
  RAY_TLS_SERVER_CERT: "/tls/tls.crt",
  RAY_TLS_SERVER_KEY: "/tls/tls.key",
  RAY_TLS_CA_CERT: "/tls/ca.crt",
});
const EVERY_GROUP = ["headContainer", TLS, "workerContainer", TLS];
const line = "- name: RAY_USE_TLS";

testRule("ray/security-mismatch", {
  reports: {
    "TLS on the head alone": { ...known("headContainer", TLS), line, message: "group `workers`" },
    "TLS on a worker alone": { ...known("workerContainer", TLS), line, message: "not for the head" },
    "an autoscaler without TLS": { ...known(...EVERY_GROUP, ...AUTOSCALING), line, message: "the autoscaler" },
    "a token on the head alone": {
      ...known("headContainer", env({ RAY_AUTH_MODE: "token" })),
      line: "- name: RAY_AUTH_MODE",
    },
  },
  quiet: {
    "TLS everywhere": known(
      ...EVERY_GROUP,
      ...AUTOSCALING,
      "cluster",
      `autoscalerOptions:\n${TLS.replace(/^/gm, "  ")}`,
    ),
    envFrom: known("headContainer", TLS, "workerContainer", "envFrom: [{configMapRef: {name: tls}}]"),
    authOptions: known("headContainer", env({ RAY_AUTH_MODE: "token" }), "cluster", "authOptions: {mode: token}"),
    "a head that has a finding for its files": known("headContainer", env({ RAY_USE_TLS: "1" })),
  },
});

testRule("ray/tls-files-missing", {
  reports: {
    "one of three": {
      ...known("headContainer", TLS.replace("RAY_TLS_CA_CERT", "RAY_TLS_CA")),
      line: 'value: "1"',
      message: "is missing `RAY_TLS_CA_CERT`",
    },
  },
  quiet: { "all three": known(...EVERY_GROUP), "TLS off": known("headContainer", env({ RAY_USE_TLS: "0" })) },
});

const visible = (devices) => ["workerContainer", env({ CUDA_VISIBLE_DEVICES: devices })];

testRule("ray/gpus-hidden", {
  reports: {
    "one of two": { ...known(...GPU_LIMIT, ...visible("0")), line: 'value: "0"', message: "lists 1" },
    none: { ...known(...GPU_LIMIT, ...visible("")), line: 'value: ""', message: "lists none" },
  },
  quiet: {
    "no GPUs": known(...visible("")),
    "as many as Ray is told of": known(...GPU_LIMIT, ...visible("0"), "worker", params('num-gpus: "1"')),
  },
});
