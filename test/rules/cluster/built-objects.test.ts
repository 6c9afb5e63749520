import { testRule } from "../../support/harness.js";
import { on, SELECTOR, withGate } from "./specs.js";

const ingress = (...lines) => on("1.7", "head", `enableIngress: true\ningressOptions:\n  ${lines.join("\n  ")}`);
const badOption = (line, rest) => ({ ...ingress(line), line, ...rest });
const CLASS = "kubernetes.io/ingress.class: Nginx";
const classed = (version, kind, ...more) =>
  on(version, kind, `metadata:\n  annotations:\n    ${CLASS}`, "head", "enableIngress: true", ...more);

testRule("cluster/invalid-ingress", {
  reports: {
    "a URL for a host": badOption("host: https://ray.example.com/", { fixed: "host: ray.example.com" }),
    "a host with a port": badOption("host: ray.example.com:8265"),
    "an address for a host": badOption("host: 10.0.0.7", { message: "not an IP address" }),
    "an address with a leading zero": badOption("host: 010.0.0.7", { message: "not an IP address" }),
    "a relative path": badOption("path: dashboard", { fixed: "path: /dashboard" }),
    "an empty path": badOption('path: ""', { fixed: 'path: "/"' }),
    "a doubled slash": badOption("path: /ray//jobs", { message: "`//`" }),
    "a Secret's name": badOption("tls: [{secretName: ray_tls}]", { fixed: "tls: [{secretName: ray-tls}]" }),
    "a certificate's host": badOption('tls: [{hosts: ["ray.*.com"]}]'),
    "a class, on the oldest release": {
      ...classed("1.1", "RayService"),
      line: CLASS,
      fixed: "kubernetes.io/ingress.class: nginx",
    },
  },
  quiet: {
    "a wildcard": ingress('host: "*.example.com"', 'tls: [{hosts: ["*.example.com"]}]'),
    "a path that the controller reads": ingress("path: /ray//(.*)", "pathType: ImplementationSpecific"),
    "a placeholder": ingress("host: ${HOST}"),
    "no Ingress": on("1.7", "head", "enableIngress: false\ningressOptions: {path: dashboard}"),
    "a class that a cron job doesn't pass on": classed("1.7", "RayCronJob"),
    "a cluster that is never made": classed("1.7", "RayJob", "job", SELECTOR),
  },
});

const storage = (...lines) =>
  withGate(
    "GCSFaultToleranceEmbeddedStorage",
    on("1.7", "cluster", `gcsFaultToleranceOptions:\n  backend: rocksdb\n  storage:\n    ${lines.join("\n    ")}`),
  );
const badStorage = (line, fixed) => ({ ...storage(line), line, fixed });

testRule("cluster/invalid-storage-claim", {
  reports: {
    "a short access mode": badStorage("accessModes: [RWO]"),
    "modes that exclude each other": badStorage("accessModes: [ReadWriteOncePod, ReadWriteOnce]"),
    "no size": badStorage("size: 0Gi"),
    "a class's name": badStorage("storageClassName: fast_ssd", "storageClassName: fast-ssd"),
  },
  quiet: {
    "a valid claim": storage("size: 5Gi", 'storageClassName: ""', "accessModes: [ReadWriteOncePod]"),
    "an existing claim, which has its own finding": storage("claimName: gcs", "size: 0"),
  },
});
