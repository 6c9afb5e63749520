/** One thing that `doctor` looked at. `unknown` is what it could not see, which is no failure. */
export interface Diagnosis {
  state: "ok" | "problem" | "unknown";
  text: string;
}

export const ok = (text: string): Diagnosis => ({ state: "ok", text });
export const problem = (text: string): Diagnosis => ({ state: "problem", text });
export const unknown = (text: string): Diagnosis => ({ state: "unknown", text });
