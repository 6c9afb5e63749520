// What GitHub says of the App's registration, its webhook and its installations. It only reads.
import { code, listed } from "../data/words.js";
import type { Octokit } from "../github/client.js";
import { ignoringStatus, REFUSED } from "../github/errors.js";
import { type Diagnosis, ok, problem, unknown } from "./diagnosis.js";

/** The part of `app.yml` that the App depends on. */
export interface Needs {
  default_events: string[];
  default_permissions: Record<string, string>;
}

interface Grant {
  permissions?: Partial<Record<string, string>>;
  events?: string[];
}

const WEBHOOK_PATH = "/api/github/webhooks";
const LEVELS = ["read", "write", "admin"];
const RECENT_DELIVERIES = 20;

function lacking({ permissions = {}, events = [] }: Grant, needs: Needs): string[] {
  const isTooLow = ([name, level]: [string, string]): boolean =>
    LEVELS.indexOf(permissions[name] ?? "") < LEVELS.indexOf(level);
  return [
    ...Object.entries(needs.default_permissions)
      .filter(isTooLow)
      .map(([name, level]) => `the permission ${code(`${name}: ${level}`)}`),
    ...needs.default_events.filter((name) => !events.includes(name)).map((name) => `the event ${code(name)}`),
  ];
}

async function webhook({ rest }: Octokit): Promise<Diagnosis> {
  const config = (await ignoringStatus(REFUSED, rest.apps.getWebhookConfigForApp()))?.data;
  if (!config) return unknown("GitHub shows no webhook. In the App's settings, see that it is active.");
  const { url = "", secret, content_type: type } = config;
  const shown = URL.canParse(url) ? new URL(url) : undefined;
  if (!shown?.pathname.endsWith(WEBHOOK_PATH))
    return problem(`The webhook's URL is ${code(url)}. In the App's settings, end it with ${code(WEBHOOK_PATH)}.`);
  if (!secret) return problem("The webhook has no secret. In the App's settings, set it to WEBHOOK_SECRET.");
  if (type === "form") return problem("The webhook sends forms. Set its content type to JSON.");
  return ok(`Webhooks go to ${shown.origin}${shown.pathname}.`);
}

async function deliveries({ rest }: Octokit): Promise<Diagnosis> {
  const recent =
    (await ignoringStatus(REFUSED, rest.apps.listWebhookDeliveries({ per_page: RECENT_DELIVERIES })))?.data ?? [];
  const [latest] = recent;
  if (!latest)
    return unknown(
      "GitHub shows no delivery, so WEBHOOK_SECRET is not proven. Open a pull request, and run this again.",
    );
  const isTaken = ({ status_code: status }: typeof latest): boolean => status >= 200 && status < 300;
  if (isTaken(latest))
    return ok(`The App took the newest webhook, and ${recent.filter(isTaken).length} of the last ${recent.length}.`);
  const advice = [400, 401].includes(latest.status_code)
    ? "Set WEBHOOK_SECRET and the webhook's secret in the App's settings to the same value."
    : "See that the App runs, that HOST lets it be reached, and that the webhook's URL leads to it from outside.";
  return problem(`The newest webhook failed with ${code(latest.status)} (status ${latest.status_code}). ${advice}`);
}

async function installations(octokit: Octokit, needs: Needs, alreadyTold: readonly string[]): Promise<Diagnosis[]> {
  const all = await octokit.paginate(octokit.rest.apps.listInstallations, { per_page: 100 });
  if (all.length === 0) return [problem("The App is installed nowhere. Install it from its page on GitHub.")];
  return all.map(({ account, id, suspended_at: suspendedAt, repository_selection: selection, ...grant }) => {
    const name = `The installation on ${code(account?.login ?? id)}`;
    if (suspendedAt) return problem(`${name} is suspended. Unsuspend it in that account's settings.`);
    const missing = lacking(grant, needs).filter((what) => !alreadyTold.includes(what));
    if (missing.length > 0)
      return problem(
        `${name} lacks ${listed(missing)}. An owner must accept the App's request in that account's settings.`,
      );
    return ok(
      selection === "selected"
        ? `${name} covers selected repositories. Shared settings need \`.github\` among them.`
        : `${name} covers all repositories.`,
    );
  });
}

/** It throws where GitHub cannot be reached. */
export async function diagnoseGitHub(octokit: Octokit, appId: number, needs: Needs): Promise<Diagnosis[]> {
  const app = (await ignoringStatus([401, 404], octokit.rest.apps.getAuthenticated()))?.data;
  if (!app)
    return [
      problem(
        `GitHub rejects the credentials. See that APP_ID (${appId}) is the App's id, that PRIVATE_KEY is one of its current keys, that GHE_HOST names the right server, and that this machine's clock is right.`,
      ),
    ];
  const missing = lacking(app, needs);
  return [
    ok(`APP_ID and the private key belong to the App ${code(app.slug ?? appId)}.`),
    missing.length > 0
      ? problem(
          `The App lacks ${listed(missing)}. Add ${missing.length > 1 ? "them" : "it"} in its settings, under "Permissions & events".`,
        )
      : ok("The App has the permissions and events that it needs."),
    await webhook(octokit),
    await deliveries(octokit),
    ...(await installations(octokit, needs, missing)),
  ];
}
