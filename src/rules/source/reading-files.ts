import { MAX_NESTING } from "../../data/limits.js";
import type { RuleTable } from "../rule.js";

const jobText = (name: string, rest: string): string =>
  `apiVersion: ray.io/v1\nkind: RayJob\nmetadata:\n  name: ${name}\nspec:\n  clusterSelector: {ray.io/cluster: shared}\n${rest}\n`;
const job = (rest: string): Record<string, string> => ({ "job.yaml": jobText("report", rest) });
const twoJobs = (second: string, separator = "---\n"): Record<string, string> => ({
  "jobs.yaml": `${jobText("report", "  entrypoint: python report.py")}${separator}${jobText(second, "  entrypoint: python daily.py")}`,
});
const valid = job("  entrypoint: python report.py");
const template = job("  {{- if .Values.daily }}\n  entrypoint: python report.py\n  {{- end }}");

export const sourceReadingFiles: RuleTable = {
  title: "Reading files",
  rules: [
    {
      id: "source/invalid-yaml",
      severity: "error",
      summary: "A Ray file is not valid YAML",
      explanation:
        "kubectl cannot read the document, so nothing in it is applied. The file's other documents are still checked. This includes what only Go's parser rejects, such as a control character or `\\/`. Other broken YAML is reported only where it is applied together with a Ray resource: in the same file, or in a folder that Argo CD or Flux deploys.",
      references: ["apimachinery:pkg/util/yaml/decoder.go"],
      example: { bad: job("  entrypoint: echo done: yes"), good: job('  entrypoint: "echo done: yes"') },
    },
    {
      id: "source/missing-separator",
      severity: "error",
      summary: "Two objects have no `---` between them",
      explanation:
        "They are one document, in which the second object's `kind` and `metadata` replace the first's. The first is never applied, and Argo CD or Flux may delete it.",
      references: ["apimachinery:pkg/util/yaml/decoder.go"],
      example: { bad: twoJobs("daily", ""), good: twoJobs("daily") },
    },
    {
      id: "source/not-an-object",
      severity: "warning",
      summary: "A document among Ray's manifests is not an object that kubectl applies",
      explanation:
        "kubectl rejects a bare list and a document without `kind`, and ignores what follows `...`. It is a warning because a program may read the file instead, and an error where the resource was checked before the change.",
      references: ["apimachinery:pkg/util/yaml/decoder.go"],
      example: { bad: twoJobs("daily", "...\n"), good: twoJobs("daily") },
    },
    {
      id: "source/duplicate-key",
      severity: "warning",
      summary: "A key is set twice",
      explanation: "The last value wins and the first is lost. Kustomize, Flux and server-side apply reject the file.",
      references: ["apimachinery:pkg/runtime/serializer/json/json.go"],
      example: { bad: job("  entrypoint: python report.py\n  entrypoint: python daily.py"), good: valid },
    },
    {
      id: "source/duplicate-resource",
      severity: "warning",
      summary: "Two resources that are applied together have the same name",
      explanation:
        "One file, overlay or release contains different resources with the same kind, namespace and name, for example after one was copied and not renamed. With kubectl the later resource overwrites the earlier one, and Helm fails. Separate files are not compared, since they may go to separate clusters.",
      references: ["kubectl:pkg/cmd/apply/apply.go"],
      example: { bad: twoJobs("report"), good: twoJobs("daily") },
    },
    {
      id: "source/not-checked",
      severity: "notice",
      summary: "Something that may deploy Ray could not be checked",
      explanation:
        "It is a template that is not YAML until it is rendered, or it requires a tool or a remote file that is not available. The finding gives the reason, and the check's title counts it.",
      example: { bad: template, good: valid },
    },
    {
      id: "source/coverage-lost",
      severity: "error",
      summary: "Something that was checked before the change can no longer be checked",
      explanation:
        "Otherwise a pull request could disable its own check. If the change is intended, merge it with the override label, or first add the path to `ignore`.",
      example: { before: valid, bad: template, good: valid },
    },
    {
      id: "source/over-limit",
      severity: "error",
      summary: "A Ray file is over one of the limits",
      explanation:
        "The limits on size, nesting, aliases and resources are far above real use. A file that exceeds one is reported, so that it never passes unchecked. The message says which limit.",
      example: { bad: job(`  metadata: ${"[".repeat(MAX_NESTING + 1)}`), good: valid },
    },
    {
      id: "source/invalid-ignore",
      severity: "warning",
      summary: "An inline ignore has no valid rule id, or no reason",
      explanation: "`# ray-review-ignore RULE: reason` requires both parts. Otherwise it has no effect.",
      example: {
        bad: job("  # ray-review-ignore schema/unknown-field\n  entrypoint: python report.py"),
        good: job(
          "  # ray-review-ignore schema/unknown-field: our fork has it\n  priority: 3\n  entrypoint: python report.py",
        ),
      },
    },
  ],
};
