import { groupBy } from "../../data/collections.js";
import { applyLineEdits } from "../../data/place.js";
import { SEVERITY_RANK } from "../../data/result.js";
import type { Edit } from "../../repo/origin.js";
import type { Tree } from "../../repo/tree.js";
import type { Loaded, Target } from "../../sources/source.js";
import type { Identity } from "../run/diagnostic.js";

/** Each fix costs another reading of its files, so a target with thousands of findings gets fixes for the first. */
const MAX_BYTES_READ_AGAIN = 2 * 1024 * 1024;
const MAX_FIXES = 100;
/** To make a finding again takes about as long as to read this much. */
const BYTES_A_FINDING = 200;

/** Checks a target again with a fix applied: the finding must be gone, and no new error may have come. */
export class FixVerifier {
  private bytesLeft = MAX_BYTES_READ_AGAIN;
  private fixesLeft = MAX_FIXES;
  private unfixed?: Identity[];

  constructor(
    private readonly tree: Tree,
    private readonly target: Target,
    private readonly loaded: Loaded,
    private readonly findingsOf: (loaded: Loaded) => Identity[],
  ) {}

  get isSpent(): boolean {
    return this.bytesLeft <= 0 || this.fixesLeft <= 0;
  }

  /** An edit that could not be made has read its file again as well. */
  async countAttemptIn(file: string): Promise<void> {
    this.bytesLeft -= (await this.tree.text(file))?.length ?? 0;
  }

  async resolves(findings: readonly Identity[], { edits, isShared }: Edit): Promise<boolean> {
    this.fixesLeft--;
    const texts = new Map<string, string>();
    for (const [file, own] of groupBy(edits, (edit) => edit.file)) {
      const text = await this.tree.text(file);
      if (text === undefined) return false;
      this.bytesLeft -= text.length;
      texts.set(file, applyLineEdits(text, own));
    }
    const reloaded = await this.target.load(this.tree.withTexts(texts));
    if (
      reloaded.unchecked.length > this.loaded.unchecked.length ||
      reloaded.resources.length < this.loaded.resources.length
    )
      return false;

    const [before, after] = [(this.unfixed ??= this.findingsOf(this.loaded)), this.findingsOf(reloaded)];
    this.bytesLeft -= after.length * BYTES_A_FINDING;
    const growth = (test: (other: Identity) => boolean): number =>
      after.filter(test).length - before.filter(test).length;
    // Where two fields share a value and want different ones, their fixes would undo each other forever.
    const isBarred = ({ severity }: Identity): boolean =>
      severity === "error" || (isShared === true && severity === "warning");
    const barredRules = new Set(after.filter(isBarred).map(({ rule }) => rule));
    const isGone = (finding: Identity): boolean => {
      const isAlike = ({ rule, severity }: Identity): boolean =>
        rule === finding.rule && SEVERITY_RANK[severity] >= SEVERITY_RANK[finding.severity];
      return -growth(isAlike) >= findings.filter(isAlike).length;
    };
    return (
      findings.every(isGone) &&
      [...barredRules].every((id) => growth((other) => other.rule === id && isBarred(other)) <= 0)
    );
  }
}
