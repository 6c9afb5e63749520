import { testRule } from "../../support/harness.js";
import { job } from "../../support/serve-cases.js";

const running = (entrypoint, mode = "K8sJobMode", rest = {}) => {
  const line = `entrypoint: ${JSON.stringify(entrypoint)}`;
  return job(`submissionMode: ${mode}\n${line}`, { line, ...rest });
};

testRule("submit/entrypoint-syntax", {
  reports: {
    "quotes that the submission drops": running("python -c 'print(1)'", undefined, {
      message: "head's shell has a parenthesis",
    }),
    "the same on a custom image": running("python -c 'print(1)'", undefined, { custom: true, severity: "warning" }),
    "a loop, which the submitter cuts in two": running("for i in 1 2; do python a.py; done"),
    "a parenthesis in HTTPMode": running("python -c print(1)", "HTTPMode"),
    "a pipe to nothing in HTTPMode": running("python a.py |", "HTTPMode"),
  },
  quiet: {
    "two pairs of quotes": running(`python -c "'print(1)'"`),
    "JSON with a space": running(`python a.py --config '{"a": [1, 2]}'`),
    ...Object.fromEntries(
      [
        "python -c 'print(1)'",
        "(cd src && python a.py)",
        "for i in 1 2; do python a.py; done",
        "case $MODE in a) python a.py;; esac",
        "run() { python a.py; }; run",
        "ARGS=(a b); python a.py",
        "python a.py --hosts <(hostname) > log",
        "python a.py $((1 + 2)) &",
      ].map((entrypoint) => [`${entrypoint} in HTTPMode`, running(entrypoint, "HTTPMode")]),
    ),
  },
});
