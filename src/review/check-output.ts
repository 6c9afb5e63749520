import { redact } from "../data/secrets.js";
import { code, counted, messageOf } from "../data/words.js";
import { type CheckOutput, type Conclusion, MAX_ANNOTATIONS, MAX_SUMMARY_BYTES } from "../github/check-run.js";
import { type Links, plain, prose } from "../report/markdown.js";
import { headline, worstFirst } from "../report/phrases.js";
import { summaryOf, wayOut } from "../report/summary.js";
import type { Reviewed } from "./change.js";
import type { CheckEnforcement } from "./enforcement.js";

const CONCLUSIONS_WORST_FIRST: Conclusion[] = ["failure", "neutral", "success"];
const MAX_EXPLANATION_LENGTH = 500;

/** The notes are sentences in Markdown. */
export function outputOfResult(
  { result, enforcement }: Reviewed,
  links: Links,
  given: readonly string[] = [],
): CheckOutput {
  const notes = result.failed ? [wayOut(result, enforcement?.overrideLabel), ...given] : given;
  const introduced = worstFirst(result.findings.filter((finding) => finding.introduced));
  const beyond = introduced.length - MAX_ANNOTATIONS;
  const all =
    beyond > 0
      ? [
          ...notes,
          `${counted(beyond, "finding")} past the limit of ${MAX_ANNOTATIONS} annotations; \`ray-review check\` lists them all.`,
        ]
      : notes;
  return {
    conclusion: result.failed ? "failure" : "success",
    title: headline(result),
    summary: summaryOf(result, links, all, MAX_SUMMARY_BYTES),
    annotated: introduced.slice(0, MAX_ANNOTATIONS),
  };
}

export function outputOfError(error: unknown, enforcement: CheckEnforcement | undefined): CheckOutput {
  const isForgiven = enforcement?.failOn === "never";
  const explanation = plain(redact(messageOf(error).slice(0, MAX_EXPLANATION_LENGTH)));
  const byLabel = enforcement?.overrideLabel
    ? ` To merge without it, add the label ${prose(code(enforcement.overrideLabel))}.`
    : "";
  return {
    conclusion: isForgiven ? "neutral" : "failure",
    title: "Internal error: nothing was checked",
    summary: `ray-review could not finish this review: ${explanation}\n\nThis says nothing about the change itself. ${isForgiven ? "It doesn't block, because `failOn` is `never`." : `Re-run the check to try again.${byLabel}`}`,
    annotated: [],
  };
}

export function overridden(output: CheckOutput, label: string, by: string | undefined): CheckOutput {
  const who = by ? ` by ${prose(code(by))}` : "";
  return {
    ...output,
    conclusion: "neutral",
    title: `Overridden${by ? ` by ${by}` : ""}: ${output.title}`,
    summary: `**Overridden**${who} with the label ${prose(code(label))}, so this check doesn't block. Without the label:\n\n${output.summary}`,
  };
}

/** @param count How many blocking findings came after the label. None for an internal error. */
export function partlyOverridden(output: CheckOutput, label: string, count: number): CheckOutput {
  const what = count > 0 ? counted(count, "blocking finding") : "this failure";
  return {
    ...output,
    summary: `The label ${prose(code(label))} covers only what was there when it was set, and not ${what} that came later. To override everything, remove the label and add it again.\n\n${output.summary}`,
  };
}

/** A check belongs to a commit, so pull requests that share one get the worst of their results. */
export function worstOf(outputs: readonly { number: number; output: CheckOutput }[]): CheckOutput | undefined {
  const rank = ({ output }: { output: CheckOutput }): number => CONCLUSIONS_WORST_FIRST.indexOf(output.conclusion);
  const [worst] = outputs.toSorted((a, b) => rank(a) - rank(b) || a.number - b.number);
  if (!worst || outputs.length === 1) return worst?.output;
  const shared = outputs.map(({ number }) => `#${number}`).join(", ");
  return {
    ...worst.output,
    summary: `This commit is the head of ${shared}. The check shows their worst result, which is that of #${worst.number}.\n\n${worst.output.summary}`,
  };
}
