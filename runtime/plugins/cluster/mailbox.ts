import { Queue, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { PREFIX } from './broker.js';
import type { MailboxMessage } from './channel.js';
import { withdraw, type MemberKind } from './roster.js';

const MESSAGES_AT_ONCE = 4;
const LONGEST_BLOCK_S = 2;
const RETRY_MS = 250;

function ignore(): void {}

/**
 * One member's BullMQ queue, and its way to the others'. A job is a message, and is over as soon as it is read, so no
 * lock has to outlast a task. Errors here are ignored: channels repeat what is lost.
 */
export class Mailbox {
  readonly #redis: Redis;
  readonly #reader: Worker<MailboxMessage>;
  readonly #queues = new Map<string, Queue<MailboxMessage>>();

  constructor(redis: Redis, id: string, read: (message: MailboxMessage) => void) {
    this.#redis = redis;
    // BullMQ would take an error of ours for the job's.
    this.#reader = new Worker<MailboxMessage>(
      id,
      ({ data }) => Promise.resolve(process.nextTick(read, data)),
      {
        connection: redis,
        prefix: PREFIX,
        concurrency: MESSAGES_AT_ONCE,
        drainDelay: LONGEST_BLOCK_S,
        runRetryDelay: RETRY_MS,
        skipLockRenewal: true,
        skipVersionCheck: true,
        removeOnComplete: { count: 0 },
        removeOnFail: { count: 0 },
      },
    ).on('error', ignore);
  }

  /** Those to whom messages have gone, and who have not been removed. */
  get addressees(): Iterable<string> {
    return this.#queues.keys();
  }

  send(to: string, message: MailboxMessage): Promise<unknown> {
    return this.#queueOf(to).add('message', message).catch(ignore);
  }

  /** Removes all that the broker holds of a member that has gone. */
  async remove(kind: MemberKind, id: string): Promise<void> {
    const queue = this.#queueOf(id);
    this.#queues.delete(id);
    await Promise.all([withdraw(this.#redis, kind, id), queue.obliterate({ force: true })]).catch(ignore);
    await queue.close().catch(ignore);
  }

  async stopReading(): Promise<void> {
    await this.#reader.close(true).catch(ignore);
  }

  #queueOf(id: string): Queue<MailboxMessage> {
    let queue = this.#queues.get(id);
    if (queue) return queue;
    queue = new Queue<MailboxMessage>(id, {
      connection: this.#redis,
      prefix: PREFIX,
      skipVersionCheck: true,
      streams: { events: { maxLen: 100 } },
    }).on('error', ignore);
    this.#queues.set(id, queue);
    return queue;
  }
}
