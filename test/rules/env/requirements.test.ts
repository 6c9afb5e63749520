import { testRule } from "../../support/harness.js";
import { jobEnv } from "../../support/serve-cases.js";

const item = (line, rest) => jobEnv(`pip:\n  - ${line}`, { line: `- ${line}`, ...rest });

testRule("env/invalid-requirement", {
  reports: {
    "an option of the command line": item("flash-attn --no-build-isolation", { message: "`pip_install_options`" }),
    "an option whose value is the next item": item("--extra-index-url", { message: "has no value" }),
    "`latest` as a version": item("pandas==latest", { fixed: "- pandas" }),
    "a range that a comma has split": jobEnv("pip: [pandas>=1,<3]", {
      line: "pip: [pandas>=1,<3]",
      message: "in quotes",
    }),
    "a range that old releases of pip accept": item("pandas>=2.*", { severity: "warning", message: "24.1" }),
  },
  quiet: Object.fromEntries(
    [
      "torch==2.4.0+cu124",
      "transformers>=4.40.0.dev0,!=4.41.*,<5",
      "ray[serve,llm] ~= 2.54",
      "uvloop; sys_platform != 'win32'",
      "pandas (>=1)",
      "numpy==1.26.4 --hash=sha256:ab",
      "--extra-index https://example.com/simple",
      "-f https://example.com/wheels",
      "search @ git+https://example.com/search.git",
      "vllm==${VLLM_VERSION}",
    ].map((line) => [line, item(line)]),
  ),
});
