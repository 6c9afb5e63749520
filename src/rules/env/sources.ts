// No message shows a URI: it may contain a token.
import { type Ref, under } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { configRayVersion } from "../../model/ray/image.js";
import { isAtMost, isRayIn, RAY_FACTS } from "../../model/ray/releases.js";
import { type Context, type Hooks, type RuleTable, set, unsafeFix } from "../rule.js";
import { reportConfigError } from "../shared/ray-releases.js";
import { CONFIG_REJECTED } from "../shared/reading/document.js";
import { applicationExample, jobEnvironmentExample } from "../shared/serve-examples.js";
import { forEachEnvironment, type RuntimeEnvUse } from "./environments.js";

const SCHEME = /^([a-z][a-z\d+.-]{0,30}):/i;
const REMOTE_SCHEMES = new Set(["https", "s3", "gs", "file", "azure", "abfss"]);
const AZURE_SCHEMES = new Set(["azure", "abfss"]);
const MEANT_SCHEMES = new Map([
  ["http", "https"],
  ["s3a", "s3"],
  ["s3n", "s3"],
  ["gcs", "gs"],
  ["abfs", "abfss"],
]);
/** What Ray itself uploads to the cluster's own store is named like this. */
const UPLOADED = "gcs://_ray_pkg_";
const GITHUB_PAGE = /^(https:\/\/github\.com\/[^/]+\/[^/]+)\/(?:blob|tree)\//;

interface Source {
  key: "working_dir" | "py_modules";
  text: string;
  scheme?: string;
  ref: Ref;
}

function forEachSource(visit: (source: Source, environment: RuntimeEnvUse, context: Context) => void): Hooks {
  return forEachEnvironment((environment, context) => {
    const { env } = environment;
    const one = (key: Source["key"], text: string | undefined, ref: Ref): void => {
      if (text !== undefined)
        visit({ key, text, ref, scheme: SCHEME.exec(text)?.[1]?.toLowerCase() }, environment, context);
    };
    known(() => one("working_dir", env.working_dir, under(env.ref, "working_dir")));
    each(env.py_modules, (text, index) => one("py_modules", text, under(env.ref, "py_modules", index)));
  });
}

const fetchesMore = ({ cluster }: Context): boolean =>
  isRayIn(configRayVersion(cluster).likely, RAY_FACTS.httpAndTarballs);

function checkScheme({ text, scheme = "", ref }: Source, use: RuntimeEnvUse, context: Context): void {
  const meant = MEANT_SCHEMES.get(scheme);
  const advice = meant
    ? `Did you mean ${code(`${meant}://`)}?`
    : "Use an archive at `https://`, `s3://`, `gs://` or `file://`.";
  const fix = meant ? unsafeFix(`Use ${code(`${meant}://`)}`, set(ref, meant + text.slice(scheme.length))) : undefined;
  const message =
    scheme === "gcs"
      ? `\`gcs://\` is the Ray cluster's own store, not Google Cloud Storage. ${use.outcome}. ${advice}`
      : `Ray cannot fetch from ${code(`${scheme}:`)}. ${use.isInServe && !use.isInArguments ? CONFIG_REJECTED : use.outcome}. ${advice}`;
  const range =
    scheme === "http" ? RAY_FACTS.noHttpOrTarballs : AZURE_SCHEMES.has(scheme) ? RAY_FACTS.noAzureUris : undefined;
  reportConfigError(context, { at: ref, message, fix, offending: scheme }, range);
}

function checkArchive({ key, text, scheme, ref }: Source, { outcome }: RuntimeEnvUse, context: Context): void {
  const [path = ""] = text.split(/[?#]/, 1);
  const tarball = /\.(?:tar\.gz|tgz)$/.exec(path)?.[0];
  const isArchive =
    path.endsWith(".zip") || (key === "py_modules" && path.endsWith(".whl")) || (tarball && fetchesMore(context));
  if (isArchive && GITHUB_PAGE.test(path) && !text.includes("raw=true"))
    return context.report({
      at: ref,
      severity: "warning",
      message: `This URL is GitHub's web page for the file, not the file itself. ${outcome}. Use \`raw\` instead of \`blob\`.`,
      fix: unsafeFix("Use the raw file", set(ref, text.replace(GITHUB_PAGE, "$1/raw/"))),
      offending: "page",
    });
  if (isArchive) return;

  const isGitHub = /^https:\/\/(?:[^/]*@)?github\.com\//.test(path);
  const isGenerated = isGitHub && tarball && path.includes("/archive/") && path === text;
  const advice =
    scheme === "file" && !tarball
      ? "For a directory in the image, set `PYTHONPATH` in `env_vars` instead."
      : isGitHub
        ? "GitHub serves a zip archive at `…/archive/COMMIT.zip`."
        : "Pack the code as a zip file with one top-level directory.";
  const report = {
    at: ref,
    message: `A URI in ${code(key)} must end in \`.zip\`${key === "py_modules" ? " or `.whl`" : ""}. ${outcome}. ${advice}`,
    fix: isGenerated ? unsafeFix("Use the zip archive", set(ref, `${path.slice(0, -tarball.length)}.zip`)) : undefined,
    offending: tarball ?? "no archive",
  };
  reportConfigError(context, report, tarball ? RAY_FACTS.noHttpOrTarballs : undefined);
}

export const envSources: RuleTable = {
  title: "`working_dir` and `py_modules`",
  rules: [
    {
      id: "env/unusable-uri",
      severity: "error",
      summary: "Ray cannot fetch or unpack a URI in `working_dir` or `py_modules`",
      explanation:
        "Ray fetches from `https`, `s3`, `gs` and `file`. Ray 2.52 also supports `azure` and `abfss`, and 2.58 also supports `http`. The path must end in `.zip`. `py_modules` also accepts `.whl`, and Ray 2.58 also accepts `.tar.gz` and `.tgz`. Directories and Git repositories are rejected. `local://`, for a directory on every node, was added after 2.58. This is a warning unless an official image shows a release that is known to reject it.",
      references: [
        "ray:python/ray/_private/runtime_env/protocol.py",
        "ray:python/ray/_private/runtime_env/validation.py",
      ],
      example: jobEnvironmentExample(
        "working_dir: https://example.com/forecast/1.4.0.tar.gz",
        "working_dir: https://example.com/forecast/1.4.0.zip",
      ),
      ...forEachSource((source, environment, context) => {
        const { scheme, text } = source;
        const { certain, likely } = configRayVersion(context.cluster);
        if (!scheme || text.startsWith(UPLOADED)) return;
        if (scheme === "local" && !(likely && isAtMost(likely, RAY_FACTS.configErrors.to))) return;
        const isTooNew = AZURE_SCHEMES.has(scheme) && isRayIn(certain, RAY_FACTS.noAzureUris);
        const isFetched = scheme === "http" ? fetchesMore(context) : REMOTE_SCHEMES.has(scheme) && !isTooNew;
        (isFetched ? checkArchive : checkScheme)(source, environment, context);
      }),
    },
    {
      id: "env/local-path-in-serve",
      severity: "error",
      summary: "A Serve config uses a local path as `working_dir` or in `py_modules`",
      explanation:
        "Nothing uploads files for a Serve config, so these fields accept only URIs, even for a directory that is in the image. Code in the image needs no `working_dir`: put its directory on `PYTHONPATH`. This is a warning unless an official image shows a Ray release from 2.39 to 2.58.",
      references: ["ray:python/ray/serve/schema.py"],
      example: applicationExample(
        "runtime_env:\n  working_dir: /home/ray/search",
        "runtime_env:\n  env_vars:\n    PYTHONPATH: /home/ray/search",
      ),
      ...forEachSource(({ key, text, scheme, ref }, { isInServe, isInArguments, outcome }, context) => {
        if (scheme || !isInServe || (isInArguments && text === "")) return;
        const isArchive = text.startsWith("/") && /\.(?:zip|whl)$/.test(text);
        const advice = isArchive
          ? "For an archive that every pod has, start the path with `file://`."
          : "Use the URI of a zip file. For code in the image, remove the path and set `PYTHONPATH` in `env_vars`.";
        reportConfigError(context, {
          at: ref,
          message: `In a Serve config, ${code(key)} accepts only URIs, not local paths. ${isInArguments ? outcome : CONFIG_REJECTED}. ${advice}`,
          fix: isArchive ? unsafeFix("Start the path with `file://`", set(ref, `file://${text}`)) : undefined,
        });
      }),
    },
  ],
};
