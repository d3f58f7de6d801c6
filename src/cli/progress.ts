export type OnProgress = (done: number, total: number) => void;

/** Runs `work` under a bar with the time left. The bar is on standard error, only on a terminal, and gone at the end. */
export async function withProgress<Result>(
  title: string,
  work: (onProgress: OnProgress) => Promise<Result>,
): Promise<Result> {
  if (!process.stderr.isTTY) return work(() => {});
  const { Format, SingleBar } = (await import("cli-progress")).default;
  const bar = new SingleBar({
    format: `${title} [{bar}] {percentage}%{eta_formatted}`,
    // Until there is a rate to go by, the library gives a word in place of the time.
    formatTime: (seconds, ...rest) => (Number.isFinite(seconds) ? `, ${Format.TimeFormat(seconds, ...rest)} left` : ""),
    barsize: 24,
    etaBuffer: 100,
    clearOnComplete: true,
    linewrap: true,
  });
  let isStarted = false;
  try {
    return await work((done, total) => {
      if (!isStarted) bar.start(total, 0);
      isStarted = true;
      bar.setTotal(total);
      bar.update(done);
    });
  } finally {
    bar.stop();
  }
}
