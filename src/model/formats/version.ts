import { memoized } from "../../data/collections.js";

const VERSION = /^v?(\d{1,6})\.(\d{1,6})(?:\.(\d{1,6}))?(?:[-+][\w.+-]*)?$/;
const parsedBound = memoized((text) => Version.parse(text));

/** A release. One without a patch number means the newest patch of its minor. */
export class Version {
  private constructor(
    readonly major: number,
    readonly minor: number,
    readonly patch: number | undefined,
  ) {}

  static parse(text: string): Version | undefined {
    const [, major, minor, patch] = VERSION.exec(text.trim()) ?? [];
    return major && minor ? new Version(Number(major), Number(minor), patch ? Number(patch) : undefined) : undefined;
  }

  /** For versions that are written in the source itself. */
  static of(text: string): Version {
    const version = parsedBound(text);
    if (!version) throw new Error(`Not a version: ${text}`);
    return version;
  }

  /** `atLeast("1.5")` is true for 1.5.0. */
  atLeast(bound: string): boolean {
    const { major, minor, patch = 0 } = Version.of(bound);
    return (this.major - major || this.minor - minor || (this.patch ?? Infinity) - patch) >= 0;
  }

  before(bound: string): boolean {
    return !this.atLeast(bound);
  }

  compare(other: Version): number {
    const newest = Number.MAX_SAFE_INTEGER;
    return this.major - other.major || this.minor - other.minor || (this.patch ?? newest) - (other.patch ?? newest);
  }

  get minorOnly(): string {
    return `${this.major}.${this.minor}`;
  }

  toString(): string {
    return this.patch === undefined ? this.minorOnly : `${this.minorOnly}.${this.patch}`;
  }
}
