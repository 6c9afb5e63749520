import { MAX_NESTING } from "../../data/limits.js";
import type { RuleTable } from "../rule.js";

const jobText = (name: string, rest: string): string =>
  `apiVersion: ray.io/v1\nkind: RayJob\nmetadata:\n  name: ${name}\nspec:\n  clusterSelector: {ray.io/cluster: shared}\n${rest}\n`;
const job = (rest: string): Record<string, string> => ({ "job.yaml": jobText("report", rest) });
const twoJobs = (second: string): Record<string, string> => ({
  "jobs.yaml": `${jobText("report", "  entrypoint: python report.py")}---\n${jobText(second, "  entrypoint: python daily.py")}`,
});
const sound = job("  entrypoint: python report.py");
const template = job("  {{- if .Values.daily }}\n  entrypoint: python report.py\n  {{- end }}");

export const sourceReadingFiles: RuleTable = {
  title: "Reading files",
  rules: [
    {
      id: "source/invalid-yaml",
      severity: "error",
      summary: "A Ray file is not valid YAML",
      explanation:
        "kubectl cannot read the document, so nothing in it is applied. The file's other documents are still checked. Broken YAML that has nothing to do with Ray is not reported.",
      references: ["apimachinery:pkg/util/yaml/decoder.go"],
      example: { bad: job("  entrypoint: echo done: yes"), good: job('  entrypoint: "echo done: yes"') },
    },
    {
      id: "source/duplicate-key",
      severity: "warning",
      summary: "A key is given twice",
      explanation: "The last value wins and the first is lost. Kustomize, Flux and server-side apply refuse the file.",
      references: ["apimachinery:pkg/runtime/serializer/json/json.go"],
      example: { bad: job("  entrypoint: python report.py\n  entrypoint: python daily.py"), good: sound },
    },
    {
      id: "source/duplicate-resource",
      severity: "warning",
      summary: "Two resources that are applied together have the same name",
      explanation:
        "One file, overlay or release gives the same kind, namespace and name to resources that differ, as after copying one and forgetting to rename it. kubectl lets the later one overwrite the earlier, and Helm fails. Separate files are not compared, since they may go to separate clusters.",
      references: ["kubectl:pkg/cmd/apply/apply.go"],
      example: { bad: twoJobs("report"), good: twoJobs("daily") },
    },
    {
      id: "source/not-checked",
      severity: "notice",
      summary: "Something that may deploy Ray could not be checked",
      explanation:
        "It is a template that is not YAML until it is rendered, or it needs a tool or a remote file that is not at hand. The finding gives the reason, and the check's title counts it.",
      example: { bad: template, good: sound },
    },
    {
      id: "source/coverage-lost",
      severity: "error",
      summary: "A change makes something uncheckable that was checked before",
      explanation:
        "Otherwise a pull request could switch off its own check. Where the change is meant, merge it with the override label, or first add the path to `ignore`.",
      example: { before: sound, bad: template, good: sound },
    },
    {
      id: "source/over-limit",
      severity: "error",
      summary: "A Ray file is over one of the limits",
      explanation:
        "The limits on size, nesting, aliases and resources lie well above real use. What is past them is refused rather than passed unread. The finding names the limit.",
      example: { bad: job(`  metadata: ${"[".repeat(MAX_NESTING + 1)}`), good: sound },
    },
    {
      id: "source/invalid-ignore",
      severity: "warning",
      summary: "An inline ignore names no rule, or gives no reason",
      explanation: "`# ray-review-ignore RULE: reason` needs both parts. Without them it silences nothing.",
      example: {
        bad: job("  # ray-review-ignore schema/unknown-field\n  entrypoint: python report.py"),
        good: job(
          "  # ray-review-ignore schema/unknown-field: our fork has it\n  priority: 3\n  entrypoint: python report.py",
        ),
      },
    },
  ],
};
