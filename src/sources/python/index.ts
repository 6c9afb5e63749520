import type { Source } from "../source.js";

/** Python files are not searched: one is only read where a Serve config imports it. */
export const python: Source = {
  reads: (path) => path.endsWith(".py"),
  searches: () => false,
};

/** Whether a change to a Python file may add or take away a name that a Serve config uses. */
export const mayChangeNames = (patch: string | undefined): boolean =>
  patch === undefined || /^-[^\s#)\]}]|^[-+](?:.*(?:\.bind\(|serve\.|\bname *=)|def |async def )/m.test(patch);
