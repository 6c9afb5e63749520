import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import { Probot, ProbotOctokit } from "probot";
import { getOrCreate } from "../data/collections.js";
import { Budget } from "../github/budget.js";
import { fetchWithin, type Octokit, withRateLimit } from "../github/client.js";
import type { Author } from "../github/posted.js";
import type { Metrics } from "./metrics.js";
import type { AppOptions } from "./options.js";

export interface Installation {
  octokit: Octokit;
  budget: Budget;
}

const MAX_KEPT_INSTALLATIONS = 10_000;

export function createProbot({ appId, privateKey, secret, baseUrl, timing }: AppOptions, log: Logger): Probot {
  // Probot's own throttling spaces writes by seconds, and its retries resend them blindly. Only this form turns both off.
  const Octokit = ProbotOctokit.defaults((given: object) => ({
    ...given,
    throttle: { enabled: false },
    retry: { enabled: false },
  }));
  return new Probot({ appId, privateKey, secret, baseUrl, log, Octokit, request: { fetch: fetchWithin(timing) } });
}

/** A client with a budget of its own for each installation, and one for the App itself. */
export class Installations {
  private readonly clients = new LRUCache<number, Promise<Installation>>({ max: MAX_KEPT_INSTALLATIONS });
  private appClient?: Promise<Installation>;
  private login?: string;

  constructor(
    private readonly probot: Probot,
    private readonly options: AppOptions,
    private readonly metrics: Metrics,
  ) {}

  get(id: number): Promise<Installation> {
    return getOrCreate<number, Promise<Installation>>(this.clients, id, () => this.connect(id));
  }

  async app(): Promise<Octokit> {
    return (await (this.appClient ??= this.connect(undefined))).octokit;
  }

  authorFor(id: number): Author {
    return {
      login: async () =>
        (this.login ??= `${(await (await this.app()).rest.apps.getAuthenticated()).data?.slug ?? ""}[bot]`),
      mayResolveThreads: async () => {
        const token = await (await this.probot.auth(id)).auth({ type: "installation" });
        return (token as { permissions?: { contents?: string } }).permissions?.contents === "write";
      },
    };
  }

  private async connect(id: number | undefined): Promise<Installation> {
    const budget = new Budget(this.options.rateScale);
    const count = (status: number | undefined): void => this.metrics.requests.inc({ status: status ?? "none" });
    return { octokit: withRateLimit(await this.probot.auth(id), budget, this.options.timing, count), budget };
  }
}
