import { setMaxListeners } from "node:events";
import type { Connection } from "../../config/settings.js";
import { range } from "../../core/arrays.js";
import { persevere, withClient } from "./connect.js";
import { kindOf, TransientError } from "./errors.js";
import type { KafkaClient } from "./kafkajs/client.js";
import { MemberAssignment, MemberMetadata } from "./kafkajs/internals.js";
import { pause } from "./retry.js";

export interface GroupSettings extends Connection {
  groupId: string;
  sessionTimeout: number;
}

/** This member's share of the topic, for one generation of the group. */
export interface Assignment {
  partitions: number[];
  /** Aborts when the partitions must be given up. */
  revoked: AbortSignal;
  /** Asks the coordinator, and throws unless this generation is still the current one. */
  confirm(): Promise<void>;
}

interface Joined {
  generationId: number;
  memberId: string;
  leaderId: string;
  members: { memberId: string }[];
}

const REJOIN = ["REBALANCE_IN_PROGRESS", "ILLEGAL_GENERATION", "UNKNOWN_MEMBER_ID", "MEMBER_ID_REQUIRED"];
const LONGEST_HEARTBEAT_GAP = 1000;
const HEARTBEATS_BETWEEN_RECOUNTS = 10;
const LEAVE_WAIT = 2000;

/**
 * A member of a consumer group, by Kafka's classic protocol with eager rebalancing. Heartbeats run on their own
 * timer and connection, whatever the work is waiting for.
 */
export class GroupMember {
  private memberId = "";
  private generationId = -1;
  /** Known to the leader only. */
  private sharedPartitions?: number;

  constructor(private readonly settings: GroupSettings) {}

  /**
   * Calls `work` with each assignment, and waits for it to end before it rejoins. It outlasts broker failures, and
   * leaves the group when the signal aborts or the work fails.
   */
  async run(
    work: (assignment: Assignment) => Promise<void>,
    signal: AbortSignal,
    onRetry: (error: unknown) => void,
  ): Promise<void> {
    const takePart = async (client: KafkaClient) => {
      while (!signal.aborted) {
        try {
          await this.serve(client, await this.join(client), work, signal);
        } catch (error) {
          if (!REJOIN.includes(kindOf(error))) throw error;
          if (kindOf(error) === "UNKNOWN_MEMBER_ID") this.memberId = "";
          if (kindOf(error) === "MEMBER_ID_REQUIRED") this.memberId = (error as Joined).memberId;
        }
      }
    };
    try {
      await persevere(this.settings, takePart, signal, onRetry);
    } finally {
      // Failing to leave only means that the group waits out the session.
      const leave = (client: KafkaClient) => this.ask(client, "LeaveGroup", {});
      if (this.memberId) await withClient(this.settings, leave, AbortSignal.timeout(LEAVE_WAIT)).catch(() => {});
    }
  }

  private async join(client: KafkaClient): Promise<number[]> {
    const { topic, sessionTimeout } = this.settings;
    const metadata = MemberMetadata.encode({ version: 0, topics: [topic], userData: Buffer.alloc(0) });
    const joined = await this.ask<Joined>(client, "JoinGroup", {
      sessionTimeout,
      rebalanceTimeout: 2 * sessionTimeout,
      protocolType: "consumer",
      // A name of its own keeps other programs' consumers out of the group.
      groupProtocols: [{ name: `labelsieve-${topic}`, metadata }],
    });
    this.memberId = joined.memberId;
    this.generationId = joined.generationId;
    this.sharedPartitions = joined.leaderId === joined.memberId ? await this.countPartitions(client) : undefined;
    const groupAssignment = shareOut(topic, this.sharedPartitions ?? 0, joined.members);
    const { memberAssignment } = await this.ask<{ memberAssignment: Buffer }>(client, "SyncGroup", { groupAssignment });
    const assigned = MemberAssignment.decode(memberAssignment)?.assignment ?? {};
    return Object.values(assigned).flat();
  }

  private async serve(
    client: KafkaClient,
    partitions: number[],
    work: (assignment: Assignment) => Promise<void>,
    stopped: AbortSignal,
  ): Promise<void> {
    const generation = new AbortController();
    const revoked = generation.signal;
    setMaxListeners(0, revoked);
    const revoke = () => generation.abort();
    if (stopped.aborted) return;
    stopped.addEventListener("abort", revoke);
    const confirm = () => this.ask<void>(client, "Heartbeat", {});
    const working = work({ partitions, revoked, confirm });
    working.catch(revoke);
    try {
      await this.keepAlive(client, confirm, revoked);
    } finally {
      stopped.removeEventListener("abort", revoke);
      revoke();
      await working;
    }
  }

  /** Also ends when the leader sees that the topic has gained partitions. */
  private async keepAlive(client: KafkaClient, heartbeat: () => Promise<void>, revoked: AbortSignal): Promise<void> {
    for (let beat = 1; ; beat++) {
      await pause(Math.min(this.settings.sessionTimeout / 5, LONGEST_HEARTBEAT_GAP), revoked);
      if (revoked.aborted) return;
      await heartbeat();
      const isRecountDue = this.sharedPartitions !== undefined && beat % HEARTBEATS_BETWEEN_RECOUNTS === 0;
      if (isRecountDue && (await this.countPartitions(client)) !== this.sharedPartitions) return;
    }
  }

  private async countPartitions(client: KafkaClient): Promise<number> {
    const partitions = await client.partitionsOf(this.settings.topic);
    if (!partitions) throw new TransientError(`The brokers do not list ${this.settings.topic}`);
    return partitions.length;
  }

  private ask<Answer>(client: KafkaClient, api: string, fields: object): Promise<Answer> {
    const { groupId } = this.settings;
    const { memberId, generationId } = this;
    const member = { groupId, memberId, generationId, groupGenerationId: generationId };
    return client.askCoordinator({ group: groupId }, api, { ...member, ...fields });
  }
}

function shareOut(topic: string, partitionCount: number, members: Joined["members"]) {
  const partitions = [...range(partitionCount)];
  const memberIds = members.map(({ memberId }) => memberId).sort();
  return memberIds.map((memberId, place) => {
    const assignment = { [topic]: partitions.filter((partition) => partition % memberIds.length === place) };
    return {
      memberId,
      memberAssignment: MemberAssignment.encode({ version: 0, assignment, userData: Buffer.alloc(0) }),
    };
  });
}

export async function hasMembers(client: KafkaClient, groupId: string): Promise<boolean> {
  const { groups } = await client.askCoordinator<{ groups: { members: unknown[] }[] }>(
    { group: groupId },
    "DescribeGroups",
    { groupIds: [groupId] },
  );
  return groups[0].members.length > 0;
}
