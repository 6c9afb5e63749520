import { at } from "../../data/ref.js";
import { childOf, isMap, leavesOf, Unknown, type Value } from "../../data/value.js";
import { code } from "../../data/words.js";
import { intendedObject, jsonObject } from "../../model/formats/python.js";
import { type Expansion, readScript, type Script, syntaxFaultOf, type Word } from "../../model/formats/shell.js";
import { hasSubmitterJob } from "../../model/kuberay/pod-additions.js";
import type { JobSpec } from "../../model/kuberay/schema/job-spec.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { imageRayVersion } from "../../model/ray/image.js";
import { RAY_FACTS } from "../../model/ray/releases.js";
import {
  clusterOnlyVariables,
  hasSubmitterShell,
  isSubmittedByCommand,
  isSubmittedByOperator,
  rejoined,
} from "../../model/ray/submitter.js";
import { type Context, type Report, type RuleTable, safeFix, set, unsafeFix } from "../rule.js";
import { errorIfVerified } from "../shared/ray-releases.js";
import { parsedRuntimeEnv } from "./local-paths.js";

const BLOCK = /^(?:for|while|until|if|\{)$/;

const scriptOf = (job: JobSpec): Script => readScript(job.entrypoint?.trim() ?? "");

/** What makes bash reject the submitter's whole line. The operator puts `;` after the entrypoint. */
function syntaxFault({ commands, stop }: Script, job: JobSpec): string | undefined {
  const [first] = commands;
  if (stop === "here-document") return undefined;
  if (stop === "unclosed") return "a quote or bracket that is never closed";
  if (first?.end === ")" || (first?.end === "(" && first.redirections.length === 0))
    return "a parenthesis outside quotes";
  const opening = first?.words[0]?.raw ?? "";
  if (BLOCK.test(opening) && commands.some(({ words }) => /^(?:do|then|\})$/.test(words[0]?.raw ?? "")))
    return `${code(opening)} at its start, which becomes an argument of \`ray job submit\``;
  if (first?.words.length === 0 && first.end && first.redirections.length === 0)
    return `${code(first.end)} at its start`;
  if (stop === "comment")
    return hasSubmitterJob(job) ? "a `#` comment at its end, which hides the rest of the submitter's line" : undefined;
  const end = commands.at(-2)?.end;
  const last = commands.at(-1);
  return end !== undefined && end !== ")" && last?.words.length === 0 && last.redirections.length === 0
    ? `${code(end)} at its end`
    : undefined;
}

function splitOf({ commands }: Script): string | undefined {
  const [first] = commands;
  if (first?.end !== undefined) {
    const separator = first.end === "\n" ? "line break" : code(first.end);
    return `ends the submission at the first ${separator}. Only the part before it goes to Ray. The rest runs in the submitter, without the cluster's files or runtime environment`;
  }
  // `2>&1` only merges what the submitter prints.
  const redirection = first?.redirections.find((operator) => !/&[\d-]$/.test(operator));
  return redirection && `applies ${code(redirection)} to \`ray job submit\` and its own files, not to the job`;
}

/** Ray puts the arguments together again in double quotes, where the head's shell reads `$`, backticks and backslashes. */
function wrapped(entrypoint: string): string | undefined {
  if (/['$`\\\n]/.test(entrypoint)) return undefined;
  return entrypoint.includes('"') ? `bash -c '${entrypoint}'` : `bash -c "${entrypoint}"`;
}

/** A quoted operator on its own, or at a word's end, is the known way to pass it on to the cluster. */
function losesQuotes({ text, expansions }: Word): boolean {
  return expansions.length === 0 && !/^\d?[<>]|[\s$\\]|^'.*'$/.test(text) && /\w[&|;<>]+=?\w|\(/.test(text);
}

const REQUOTED = "`ray job submit` quotes an argument again only if it contains a space.";
const QUOTE_TWICE = "Put a second pair of quotes inside the first, as in `\"'a|b'\"`.";

/** What makes the head's shell reject the line, once the submitter has taken the quotes off. */
function requotingFault(job: JobSpec, { commands: [first] }: Script): Report | undefined {
  const words = first?.words ?? [];
  if (!isSubmittedByCommand(job) || first?.redirections.length || words.some(({ expansions }) => expansions.length > 0))
    return undefined;
  const fault = syntaxFaultOf(rejoined(words.map(({ text }) => text)));
  const message = `${REQUOTED} The line that reaches the head's shell has ${fault ?? ""}, so the job fails with a syntax error. ${QUOTE_TWICE}`;
  return fault ? { at: at(job, "entrypoint"), message } : undefined;
}

function quotingFault(job: JobSpec, { commands }: Script): Omit<Report, "at"> | undefined {
  const ref = at(job, "entrypoint");
  const words = commands[0]?.words ?? [];
  const [first] = words;
  if (first && words.length === 1 && commands.length === 1 && /^["']/.test(first.raw) && /^[\w./-]+ /.test(first.text))
    return {
      message:
        "The whole entrypoint is inside quotes, so the shell treats all of it as a program name, including the spaces. Remove the outer quotes.",
      fix: unsafeFix("Remove the outer quotes", set(ref, first.text)),
    };
  if (isSubmittedByCommand(job) && words.some(losesQuotes))
    return {
      message: `${REQUOTED} An argument here has no space, so the head's shell reads a character such as \`(\`, \`&\` or \`|\` in it as an operator. ${QUOTE_TWICE}`,
    };
  if (!words.some(({ raw }) => raw.startsWith("\\ "))) return undefined;
  const entrypoint = job.entrypoint ?? "";
  return {
    message:
      "A backslash in the entrypoint is followed by a space, as when YAML folds a continued line. The space becomes part of an argument, which the program won't recognise. Remove the backslashes, or use a `|` block.",
    fix: /["']/.test(entrypoint)
      ? undefined
      : unsafeFix("Remove the backslashes", set(ref, entrypoint.replaceAll(" \\ ", " "))),
  };
}

/** The runtime environment as it is written, with its placeholders. */
function runtimeEnvOf(job: JobSpec, context: Context): Record<string, Value> {
  const keys = Object.keys(parsedRuntimeEnv(job, context) ?? {});
  return Object.fromEntries(keys.map((key) => [key, context.written(at(job, "runtimeEnvYAML", key)) ?? null]));
}

function earlyExpansion({ form, body }: Expansion, isClusterOnly: (name: string) => boolean): string | undefined {
  const name = /^\w+/.exec(body)?.[0] ?? "";
  if (form !== "backticks" && isClusterOnly(name))
    return `expands ${code(name)} before Ray sees it, but that variable is set only on the cluster. Put it in single quotes, or use \`\\$\``;
  // The date is the same everywhere, and `$(NAME)` is a variable to Kubernetes.
  if (form === "variable" || name === "date" || (form === "parentheses" && !/^[a-z]/.test(body))) return undefined;
  return `runs the command in ${form === "backticks" ? "backticks" : "`$(…)`"} itself, in a pod without the cluster's files or devices. Move it into a script that runs on the cluster`;
}

/** What double quotes do to text that is clearly not a variable, such as a password, which the message must not repeat. */
function shellEffectOn(text: string): string | undefined {
  if (text.includes("`")) return "runs the text in backticks as a command";
  return /\$[\d$@*#?!]|[A-Za-z\d]\$[a-z]/.test(text)
    ? "reads a `$` in this value as a variable and replaces it"
    : undefined;
}

export const submitEntrypoint: RuleTable = {
  title: "A job's entrypoint",
  references: ["kuberay:ray-operator/controllers/ray/common/job.go"],
  rules: [
    {
      id: "submit/entrypoint-syntax",
      severity: "error",
      summary: "The shell cannot read the entrypoint as intended",
      explanation:
        "In KubeRay 1.3 and later, the entrypoint is pasted into the middle of a bash line in the submitter. An unclosed quote, an unquoted parenthesis, or a final `;`, `&` or comment makes that line a syntax error, and the job is never submitted. `ray job submit` then drops the quotes of each argument without a space, and the head's shell reads the result. In `HTTPMode`, that shell reads the entrypoint as it is. Quotes around the whole entrypoint, backslashes left in a folded line, and dropped quotes that leave a valid line get a warning.",
      example: { in: "job", bad: "entrypoint: python -c print(1)", good: 'entrypoint: python -c "print(1 + 1)"' },
      job(job, context) {
        const script = scriptOf(job);
        const ref = at(job, "entrypoint");
        const hasShell = hasSubmitterShell(job, context);
        if (!isSubmittedByOperator(job)) return;
        const text = job.entrypoint?.trim() ?? "";
        const isReadTwice = hasShell || script.stop === "unclosed";
        const fault = isReadTwice
          ? syntaxFault(script, job)
          : isSubmittedByCommand(job)
            ? undefined
            : syntaxFaultOf(text);
        if (!fault) {
          const [quoting, fatal] = [quotingFault(job, script), requotingFault(job, script)];
          if (fatal && !quoting?.fix)
            return context.report(errorIfVerified(fatal, imageRayVersion(context.cluster), RAY_FACTS.startErrors));
          return quoting && context.report({ at: ref, severity: "warning", ...quoting });
        }
        // Quotes inside a substitution follow their own rules, and without a shell a comment may hide a quote.
        const isUncertain = /\$[({]|`/.test(text) || (!hasShell && text.includes("#"));
        context.report({
          at: ref,
          severity: isUncertain ? "warning" : "error",
          message: `The entrypoint has ${fault}. This is a shell syntax error, so the job never runs. Quote it or remove it.`,
          fix:
            text.endsWith(";") && script.commands.length === 2 && !script.stop
              ? safeFix("Remove the semicolon", set(ref, text.slice(0, -1).trimEnd()))
              : undefined,
        });
      },
    },
    {
      id: "submit/entrypoint-split",
      severity: "warning",
      summary: "Part of the entrypoint runs in the submitter, not on the cluster",
      explanation:
        "In KubeRay 1.3 and later, the submitter's shell reads the entrypoint first. At an unquoted `&&`, `;`, pipe or line break it ends `ray job submit` and runs the rest itself, and a redirection applies to the submitter. Earlier releases pass the whole entrypoint to Ray, so for them this is a notice about the upgrade. `HTTPMode` has no such shell.",
      example: {
        in: "job",
        bad: "entrypoint: python prepare.py && python train.py",
        good: 'entrypoint: bash -c "python prepare.py && python train.py"',
      },
      job(job, context) {
        const script = scriptOf(job);
        const split = isSubmittedByCommand(job) ? splitOf(script) : undefined;
        const hasShell = hasSubmitterShell(job, context);
        if (!split || (hasShell && syntaxFault(script, job))) return;
        const ref = at(job, "entrypoint");
        const whole = wrapped(job.entrypoint?.trim() ?? "");
        context.report({
          at: ref,
          severity: hasShell ? "warning" : "notice",
          message: `In KubeRay 1.3 and later, the submitter's shell ${split}. Wrap the entrypoint in \`bash -c "…"\`, or move it into a script.`,
          fix: whole === undefined ? undefined : unsafeFix("Run it all on the cluster", set(ref, whole)),
        });
      },
    },
    {
      id: "submit/expanded-by-submitter",
      severity: "warning",
      summary: "The submitter's shell expands something that was meant for the cluster",
      explanation:
        "In KubeRay 1.3 and later, the entrypoint and, in double quotes, the runtime environment pass through the submitter's shell. That pod has none of the Ray container's variables, so they become empty strings. So does Ray's own `${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}`. Escaping doesn't prevent this in the runtime environment, but `submissionMode: HTTPMode` does. A variable that the manifest defines nowhere is treated as a placeholder, unless it is named like a credential and the head has a Secret in `envFrom`.",
      example: {
        in: "job",
        bad: 'entrypoint: python train.py --epochs $EPOCHS\nruntimeEnvYAML: |\n  env_vars:\n    EPOCHS: "3"',
        good: "entrypoint: python train.py --epochs '$EPOCHS'\nruntimeEnvYAML: |\n  env_vars:\n    EPOCHS: \"3\"",
      },
      job(job, context) {
        if (!hasSubmitterShell(job, context)) return;
        const runtimeEnv = runtimeEnvOf(job, context);
        known(() => {
          const script = scriptOf(job);
          if (syntaxFault(script, job) ?? splitOf(script)) return;
          const variables = childOf(runtimeEnv, "env_vars");
          const isClusterOnly = clusterOnlyVariables(job, isMap(variables) ? Object.keys(variables) : []);
          const fault = script.commands[0]?.words
            .flatMap(({ expansions }) => expansions)
            .map((expansion) => earlyExpansion(expansion, isClusterOnly))
            .find(Boolean);
          if (fault) context.report({ at: at(job, "entrypoint"), message: `The submitter's shell ${fault}.` });
        });
        const isClusterOnly = clusterOnlyVariables(job);
        // One that is never closed makes the submitter's whole line a syntax error.
        const isBacktickOpen = JSON.stringify([runtimeEnv, known(() => job.entrypoint)]).split("`").length % 2 === 0;
        for (const { leaf, path } of leavesOf(runtimeEnv)) {
          const text = leaf instanceof Unknown ? leaf.text : leaf;
          if (typeof text !== "string" || path.includes(Unknown.KEY)) continue;
          const name = [...text.matchAll(/\$[{(]?(\w+)/g)].map(([, found = ""]) => found).find(isClusterOnly);
          const act =
            name === undefined ? shellEffectOn(text) : `replaces ${code(name)} (not set there) with empty text`;
          if (act === undefined) continue;
          context.report({
            at: at(job, "runtimeEnvYAML", ...path),
            severity: isBacktickOpen && text.includes("`") ? "error" : "warning",
            message: `The runtime environment passes through the submitter's shell, which ${act} before Ray sees it. Write the value another way, or use \`submissionMode: HTTPMode\`.`,
            offending: name ?? act,
          });
        }
      },
    },
    {
      id: "submit/entrypoint-resources",
      severity: "error",
      summary: "`entrypointResources` is not a JSON object of custom resources",
      explanation:
        "The field is a string that contains JSON, with a number for each custom resource; the operator quotes it for the shell itself. CPUs and GPUs go in `entrypointNumCpus` and `entrypointNumGpus`. Anything else fails when the job is submitted, after its cluster has started.",
      references: ["ray:python/ray/dashboard/modules/job/cli.py"],
      example: { in: "job", bad: 'entrypointResources: "CPU: 1"', good: "entrypointNumCpus: 1" },
      job(job, context) {
        const { report } = context;
        const written = job.entrypointResources;
        if (!written || !isSubmittedByOperator(job) || (written.trim() === "null" && !isSubmittedByCommand(job)))
          return;
        const ref = at(job, "entrypointResources");
        const parsed = jsonObject(written);
        const meant = parsed ?? intendedObject(written);
        const builtIn = ["CPU", "GPU"].find((name) => has(meant, name));
        if (builtIn)
          return report({
            at: ref,
            message: `\`entrypointResources\` accepts only custom resources, as JSON, but contains ${code(builtIn)}. The job fails to start. Use ${code(builtIn === "CPU" ? "entrypointNumCpus" : "entrypointNumGpus")}.`,
          });
        const size = ["memory", "object_store_memory"].find((name) => has(meant, name));
        if (size)
          return report({
            at: ref,
            message: `\`entrypointResources\` accepts only custom resources, but contains ${code(size)}. The job fails to start. Remove it: a RayJob cannot reserve memory for its entrypoint.`,
          });
        const hasAmounts = meant && Object.values(meant).every((amount) => typeof amount === "number" && amount >= 0);
        const fix = hasAmounts ? safeFix("Convert it to JSON", set(ref, JSON.stringify(meant))) : undefined;
        if (parsed && hasAmounts) {
          if (!/[\n\t]/.test(written) || !hasSubmitterShell(job, context)) return;
          const message =
            "`entrypointResources` has a line break, as at the end of a `|` block. It reaches `ray job submit` as `\\n`, which is not JSON, so the submission fails. Write the JSON on one line, in quotes.";
          return report({ at: ref, message, fix: fix && { ...fix, title: "Write it on one line" } });
        }
        report({
          at: ref,
          message:
            '`entrypointResources` is not a JSON object with a number for each resource, so the submission fails. Use the form `{"TPU": 4}`, and add only the quotes that YAML requires.',
          fix,
        });
      },
    },
  ],
};
