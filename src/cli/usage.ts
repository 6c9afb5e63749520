import { readFileSync } from "node:fs";

export const USAGE = `Usage:
  ray-review check [PATH…]        Check files and folders (default ".", and "-" is standard input)
      --base REF                  Report only what is new since the Git revision REF
      --config FILE               Settings, instead of .github/ray-review.yml
      --kuberay VERSION           The KubeRay version to check against
      --format FORMAT             text (default), json, sarif or github
      --fix                       Apply the safe fixes
      --unsafe-fixes              Also those that may change behaviour
      --diff                      Print the fixes as a diff, and write nothing
      --fail-on LEVEL             error, warning or never, instead of failOn
      --quiet                     Report only errors, and what was not checked
      --require-tools             Exit with 2 where helm or kustomize is needed and missing
  ray-review render [PATH…]       Print the Ray resources as they would be deployed
      --config FILE
  ray-review init                 Write .github/ray-review.yml from what the repository shows
      --action OWNER/REPO@REF     Also write a workflow that uses this Action
  ray-review pr OWNER/REPO#N      Review a pull request, with GITHUB_TOKEN and GITHUB_API_URL
      --post                      Publish the comments and the check, as the App would
      --format FORMAT
  ray-review explain [RULE]       Print a rule's page, or list the rules and policies
      --config FILE
  ray-review doctor               Check the App's credentials, permissions, events and programs
  ray-review serve                Run the GitHub App
      --setup PUBLIC_URL          Register a new App that is reached at PUBLIC_URL

Exit status: 0 passes, 1 findings at or above failOn, 2 could not check.
`;

/** The bundle lies one folder below the package's root. */
export function packageVersion(): string {
  return (JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")) as { version: string }).version;
}
