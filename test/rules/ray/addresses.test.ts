import { testRule } from "../../support/harness.js";
import { env, known, params, submitterWith, withSidecar } from "../../support/ray-cases.js";

const joining = (address, message) => ({
  ...known("worker", params(`address: ${address}`, 'num-cpus: "1"')),
  line: `address: ${address}`,
  message,
  fixed: "",
});

testRule("ray/wrong-address", {
  reports: {
    "a client URL": joining("ray://demo-head-svc:10001", "scheme `ray://`"),
    loopback: joining("localhost:6379", "own pod"),
    auto: joining("auto", "own pod"),
    "no port": joining("demo-head-svc", "no port"),
    "the dashboard's port": joining("head.internal:8265", "listens on 6379"),
    "the usual port of a head that has moved": {
      ...joining("demo-head-svc:6379", "listens on 6380"),
      ...known("worker", params("address: demo-head-svc:6379", 'num-cpus: "1"'), "head", params('port: "6380"')),
    },
    "the head's own address": {
      ...joining("0.0.0.0:6379", "external Redis"),
      ...known("head", params("address: 0.0.0.0:6379", 'num-cpus: "1"')),
    },
  },
  quiet: {
    "the head's Service": known("worker", params("address: demo-head-svc.ml.svc:6379")),
    "a head elsewhere": known("worker", params("address: 10.0.0.7:7000")),
    "a variable": known("worker", params("address: $FQ_RAY_IP:6379")),
    "a proxy in the pod": known("worker", params("address: localhost:6379"), "workerPod", withSidecar("")),
    "Redis on the head": known("head", params("address: redis:6379")),
  },
});

const POD_IP = ["worker", params("node-ip-address: $MY_POD_IP", 'num-cpus: "1"')];
const PASSWORD = ["head", params("redis-password: $REDIS_PASSWORD")];

testRule("ray/variable-not-set", {
  reports: {
    "the pod's address": { ...known(...POD_IP), line: "node-ip-address: $MY_POD_IP", fixed: "" },
    "the password": {
      ...known(...PASSWORD, "headContainer", env({ RAY_REDIS_ADDRESS: "redis:6379" })),
      line: "redis-password: $REDIS_PASSWORD",
    },
  },
  quiet: {
    "a variable that is set": known(...POD_IP, "workerContainer", env({ MY_POD_IP: "10.0.0.1" })),
    envFrom: known(...POD_IP, "workerContainer", "envFrom: [{configMapRef: {name: network}}]"),
    "a command that exports it": known(...POD_IP, "workerContainer", "args: [export MY_POD_IP=10.0.0.1]"),
    "a password without Redis": known(...PASSWORD),
    "a placeholder": known("worker", params("node-ip-address: ${ADDRESS}")),
  },
});

const redis = (address) => known("cluster", `gcsFaultToleranceOptions:\n  redisAddress: ${address}`);
const unread = (address, message) => ({ ...redis(address), line: `redisAddress: ${address}`, message });

testRule("ray/redis-address", {
  reports: {
    "no port": { ...unread("redis", "no port"), fixed: "redisAddress: redis:6379" },
    "another scheme": unread("tcp://redis:6379", "scheme"),
    credentials: unread("redis://:hunter2@redis:6379", "credentials"),
    "a database": unread("redis://redis:6379/0", "path"),
    "a named port": unread("redis:tcp", "port number"),
    "the variable": {
      ...known("headContainer", env({ RAY_REDIS_ADDRESS: "redis:6379/1" })),
      line: 'value: "redis:6379/1"',
    },
  },
  quiet: { TLS: redis("rediss://redis:6380"), "a list": redis("a:6379,b:6379"), IPv6: redis('"[fd00::1]:6379"') },
});

testRule("ray/no-cluster-dns", {
  reports: {
    "the host's network": {
      ...known("workerPod", "hostNetwork: true\ndnsPolicy: ClusterFirst"),
      line: "dnsPolicy: ClusterFirst",
      fixed: "dnsPolicy: ClusterFirstWithHostNet",
    },
    "a submitter with the node's DNS": {
      ...known("job", `${submitterWith()}\n    dnsPolicy: Default`),
      line: "dnsPolicy: Default",
      fixed: "dnsPolicy: ClusterFirst",
    },
  },
  quiet: {
    "the head": known("headPod", "hostNetwork: true"),
    "a name server of its own": known("workerPod", "hostNetwork: true\ndnsConfig: {nameservers: [10.96.0.10]}"),
  },
});
