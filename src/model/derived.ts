/** A view keeps what is worked out from it, since many rules ask for the same thing. */
export interface View {
  derived: Map<unknown, unknown>;
}

/** A value that is computed once for each view, on first use. */
export function derived<Own extends View, Result>(compute: (view: Own) => Result): (view: Own) => Result {
  return (view) => {
    let result = view.derived.get(compute);
    if (result === undefined && !view.derived.has(compute)) view.derived.set(compute, (result = compute(view)));
    return result as Result;
  };
}
