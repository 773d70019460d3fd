/** Finished results may wait behind a slow item, up to this many times the width. */
const BACKLOG = 16;

/** Works on up to `width` items at once, and delivers their results in the items' order. */
export async function inOrder<Item, Result>(
  items: AsyncIterable<Item>,
  width: number,
  work: (item: Item) => Promise<Result>,
  deliver: (result: Result) => void,
  onError: (error: unknown) => void,
): Promise<void> {
  const finished = new Map<number, Result>();
  let started = 0;
  let active = 0;
  let delivered = 0;
  let hasFailed = false;
  let wake = (): void => {};
  const until = async (isReady: () => boolean): Promise<void> => {
    while (!isReady()) await new Promise<void>((resolve) => (wake = resolve));
  };
  const start = async (item: Item, position: number): Promise<void> => {
    try {
      finished.set(position, await work(item));
      for (; finished.has(delivered); finished.delete(delivered++)) deliver(finished.get(delivered) as Result);
    } catch (error) {
      hasFailed = true;
      onError(error);
    }
    active--;
    wake();
  };
  try {
    for await (const item of items) {
      active++;
      void start(item, started++);
      await until(() => hasFailed || (active < width && finished.size < width * BACKLOG));
      if (hasFailed) break;
    }
  } catch (error) {
    onError(error);
  }
  await until(() => active === 0);
}
