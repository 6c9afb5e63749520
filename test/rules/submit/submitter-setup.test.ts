import { testRule } from "../../support/harness.js";
import { known, submitterWith } from "../../support/ray-cases.js";

const job = (...parts) => known("job", submitterWith(...parts));
const sidecar = (image, more = "") => `\n      - name: helper\n        image: ${image}${more}`;
const address = (value) => `\n        env:\n          - name: RAY_ADDRESS\n            value: ${value}`;

testRule("submit/image-without-ray", {
  reports: {
    "a base image": { ...job("", "python:3.11"), line: "image: python:3.11", fixed: "image: rayproject/ray:2.54.0" },
    "a sidecar that comes first": {
      ...job(sidecar("rayproject/ray:2.56.0"), "fluent/fluent-bit:3.2"),
      line: "image: fluent/fluent-bit:3.2",
    },
  },
  quiet: {
    "a custom image": job("", "example.com/python:7"),
    "a command of its own": job("\n        command: [python, /submit.py]", "python:3.11"),
  },
});

testRule("submit/sidecar-never-ends", {
  reports: { "a log shipper": { ...job(sidecar("fluent/fluent-bit:3.2")), line: "- name: helper" } },
  quiet: {
    "a step that ends": job(sidecar("busybox")),
    "a command of its own": job(sidecar("nginx", "\n        command: [nginx, -t]")),
    "a proxy that can be stopped": job(sidecar("cloud-sql-proxy:2", "\n        args: [--quitquitquit]")),
  },
});

testRule("submit/address-overridden", {
  reports: {
    auto: { ...job(address("auto")), line: "value: auto" },
    loopback: { ...job(address("http://localhost:8265")), line: "value: http://localhost:8265" },
  },
  quiet: { "a gateway": job(address("https://ray.example.com")) },
});
