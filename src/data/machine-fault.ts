const CODE = "RAY_REVIEW_MACHINE_FAULT";

/** This machine failed, which says nothing about the files. It must never become a result. */
export class MachineFault extends Error {
  readonly code = CODE;

  /** @param tool The program that is missing or didn't run to its end. */
  constructor(
    message: string,
    readonly tool?: string,
  ) {
    super(message);
  }
}

/** An error from a worker thread keeps its fields, but not its class. */
export const isMachineFault = (error: unknown): error is MachineFault =>
  typeof error === "object" && error !== null && "code" in error && error.code === CODE;
