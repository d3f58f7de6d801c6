/** Where a record came from. A file is a topic with one partition, and a row's number is its offset. */
export interface Origin {
  topic: string;
  partition: number;
  offset: number;
}

/** `topic:partition:offset`. It names the record, so a replay, another rule or another pool gives the same id. */
export function verdictId({ topic, partition, offset }: Origin): string {
  return `${topic}:${partition}:${offset}`;
}

/** The reverse of `verdictId`, or undefined if the text is not an id. */
export function originOf(id: string): Origin | undefined {
  const [, topic, partition, offset] = /^(.+):(\d{1,10}):(\d{1,16})$/s.exec(id) ?? [];
  return topic === undefined ? undefined : { topic, partition: Number(partition), offset: Number(offset) };
}
