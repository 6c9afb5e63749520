import { getOrCreate } from "../data/collections.js";
import type { Reach } from "../engine/compare/reach.js";
import { RateLimited } from "../github/errors.js";
import { type Pull, tipOf } from "../github/pulls.js";
import { reachOfMove } from "../review/change.js";
import type { ReviewContext } from "../review/context.js";
import { isDisturbed } from "../review/watch.js";

/** What a result is known to hold for. */
export interface Basis {
  tips: string[];
  watch?: string;
}

/** A comparison, the trees, the owner's settings and a few files. */
const REQUESTS_A_MOVE = 6;

/** How one repository's base branches have moved. A sweep asks about each branch and each move once. */
export class BaseMoves {
  private readonly tips = new Map<string, Promise<string | undefined>>();
  private readonly moves = new Map<string, Promise<Reach | undefined>>();

  constructor(
    private readonly context: ReviewContext,
    private readonly left: { requests: number },
  ) {}

  /** The same basis at the branches' present tips. Undefined where the result may not hold there. */
  async advance({ tips, watch }: Basis, pulls: readonly Pull[]): Promise<Basis | undefined> {
    const branches = [...new Set(pulls.map(({ baseRef }) => baseRef))];
    const current = (await Promise.all(branches.map((branch) => this.tipOf(branch)))).filter(
      (tip) => tip !== undefined,
    );
    for (const to of current.filter((tip) => !tips.includes(tip))) {
      for (const from of new Set(tips.filter((tip) => !current.includes(tip)))) {
        const reach = await this.reachOf(from, to);
        if (!reach || isDisturbed(watch, reach)) return undefined;
      }
    }
    return { tips: current.length > 0 ? current : tips, watch };
  }

  private tipOf(branch: string): Promise<string | undefined> {
    return getOrCreate(this.tips, branch, () => {
      this.left.requests--;
      return tipOf(this.context.repository, branch);
    });
  }

  private reachOf(from: string, to: string): Promise<Reach | undefined> {
    return getOrCreate(this.moves, `${from} ${to}`, () => {
      this.left.requests -= REQUESTS_A_MOVE;
      return reachOfMove(this.context, from, to).catch((error: unknown) => {
        if (error instanceof RateLimited) throw error;
        this.context.log.warn({ err: error }, "What a base branch's change reaches could not be told");
        return undefined;
      });
    });
  }
}
