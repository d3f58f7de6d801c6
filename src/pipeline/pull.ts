import { Observable } from "rxjs";

/**
 * Makes a source of anything that can be read on demand. Each item comes with an `ack`, and the next is read only while
 * fewer than `window` await theirs. An item with a `weight` counts for that much.
 * Unsubscribing closes the iterator.
 */
export function pull<Item extends object>(
  items: AsyncIterable<Item> | Iterable<Item>,
  window = 2,
): Observable<Item & { ack(): void }> {
  return new Observable((subscriber) => {
    let awaitingAck = 0;
    let wake = (): void => {};
    const read = async (): Promise<void> => {
      for await (const item of items) {
        const { weight = 1 } = item as { weight?: number };
        const ack = (): void => {
          awaitingAck -= weight;
          wake();
        };
        awaitingAck += weight;
        subscriber.next({ ...item, ack });
        while (awaitingAck >= window && !subscriber.closed) await new Promise<void>((resolve) => (wake = resolve));
        if (subscriber.closed) return;
      }
      subscriber.complete();
    };
    read().catch((error) => subscriber.error(error));
    return () => wake();
  });
}
