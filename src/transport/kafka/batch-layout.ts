/** Byte positions in a record batch's header (kafka.apache.org/documentation/#recordbatch). */
export const BatchField = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  checksum: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  count: 57,
  records: 61,
} as const;

export const Attribute = { codec: 0x07, appendTime: 0x08, transactional: 0x10, control: 0x20 } as const;

export const MAGIC = 2;
