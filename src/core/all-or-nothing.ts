interface Output {
  close(): Promise<void>;
  abort(): Promise<void>;
}

/** Closes the output once `write` has filled it. After any failure it is aborted, so that no half of a file is left. */
export async function allOrNothing<Result>(output: Output, write: () => Promise<Result>): Promise<Result> {
  try {
    const result = await write();
    await output.close();
    return result;
  } catch (error) {
    await output.abort();
    throw error;
  }
}
