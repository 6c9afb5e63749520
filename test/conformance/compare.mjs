// Compares what `check` gives for one run of a case with what the case expects. README.md defines the fields.
const SEVERITIES = ["notice", "warning", "error"];

const atLeast = (severity) => (finding) => SEVERITIES.indexOf(finding.severity) >= SEVERITIES.indexOf(severity);
const show = (findings) =>
  findings
    .map(({ severity, rule, file, line, message }) => `\n${file}:${line}: ${severity} ${rule}: ${message}`)
    .join("");
const failure = (problem, findings = []) => ({ problem: problem + show(findings) });

/** Whether the run expects a finding, as opposed to none or to a file that is listed as not checked. */
export const expectsFinding = (run) => SEVERITIES.includes(run.expect);

function edited(text, edits) {
  const lines = text.split(/\r?\n/);
  for (const edit of edits.toSorted((a, b) => b.line - a.line))
    lines.splice(edit.line - 1, edit.endLine + 1 - edit.line, ...edit.lines);
  return lines.join(text.includes("\r\n") ? "\r\n" : "\n");
}

async function verifyFix(check, input, before, { rule, severity, fix }) {
  const files = { ...input.files };
  for (const path of new Set(fix.edits.map(({ file }) => file)))
    files[path] = edited(
      files[path],
      fix.edits.filter(({ file }) => file === path),
    );
  const { findings: after } = await check({ ...input, files });
  const matching = (findings, id, level) => findings.filter((finding) => finding.rule === id).filter(atLeast(level));
  const change = (id, level) => matching(after, id, level).length - matching(before, id, level).length;

  const added = after.filter(atLeast("error")).filter((error) => change(error.rule, "error") > 0);
  if (added.length > 0) return failure("the fix adds an error", added);
  if (change(rule, severity) >= 0) return failure("the fix leaves the finding", matching(after, rule, severity));
  return { isFixed: true };
}

/**
 * @param missingTools Programs that aren't installed. A run that needs one of them is skipped.
 * @returns `problem` where the two disagree, and the flags `isFalseAlarm`, `isFixed` and `isSkipped`.
 */
export async function compareRun(check, { files, base, at }, run, missingTools = []) {
  const input = { files, base, config: run.config };
  const { findings, notChecked } = await check(input);
  if (notChecked.some(({ reason }) => missingTools.some((tool) => reason.includes(`\`${tool}\``))))
    return { isSkipped: true };

  const isInRange = ({ file, line }) => !at || at[file]?.some(([first, last]) => first <= line && line <= last);
  const inRange = (severity) => findings.filter(atLeast(severity)).filter(isInRange);
  const noneOf = (alarms) =>
    alarms.length > 0 ? { ...failure("false alarm", [...new Set(alarms)]), isFalseAlarm: true } : {};
  const [errors, comments] = [findings.filter(atLeast("error")), findings.filter(atLeast("warning"))];
  const safelyFixed = findings.filter(({ fix }) => fix?.safe);

  if (run.safe === false && safelyFixed.length > 0) return failure("a fix is marked safe", safelyFixed);
  if (run.once && comments.length > 1) return failure("more than one warning or error", comments);
  if (run.expect === "no-error") return noneOf(errors);
  if (run.expect === "quiet") return noneOf([...errors, ...inRange("warning")]);
  if (run.expect === "listed") {
    const isListed = notChecked.some(({ file }) => Object.hasOwn(at, file));
    return isListed || inRange("warning").length > 0 ? {} : failure("neither reported nor listed", findings);
  }
  if (!expectsFinding(run)) return failure(`unknown \`expect\`: ${run.expect}`);

  const expected = inRange(run.expect);
  if (expected.length === 0) return failure(`no ${run.expect}${at ? ` within ${JSON.stringify(at)}` : ""}`, findings);
  const fixable = expected.find(({ fix }) => fix);
  if (fixable) return verifyFix(check, input, findings, fixable);
  return run.fix ? failure("no fix is offered", expected) : {};
}
