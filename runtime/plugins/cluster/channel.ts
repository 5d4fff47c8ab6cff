// The broker may deliver a job twice, or lose it in a restart. A channel numbers its messages, and repeats those that
// are not acknowledged, so that each item arrives once and in order.
import { deserialize, serialize } from 'node:v8';
import type { Cipher } from './cipher.js';

/** The data of one job. */
export interface MailboxMessage {
  /** The public key that the master has made for the channel. */
  readonly channel: string;
  /** The queue of its sender. */
  readonly from: string;
  /** How many messages its sender has taken in. */
  readonly heard: number;
  /** Both are absent from a mere acknowledgement. The text is sealed. */
  readonly number?: number;
  readonly text?: string;
  /** Its sender has ended the channel, for this reason. It is sealed, unless it is `GIVEN_UP`. */
  readonly farewell?: string;
}

/** The farewell to a message for a channel that has ended. */
export const GIVEN_UP = 'it had given the run up';

const LONGEST_QUIET_MS = 3000;
const FIRST_PATIENCE_MS = 2000;
const LONGEST_PATIENCE_MS = 8000;

export class Channel<Out, In> {
  readonly id: string;
  readonly #from: string;
  readonly #cipher: Cipher;
  readonly #post: (message: MailboxMessage) => Promise<unknown>;
  readonly #deliver: (item: In) => void;
  readonly #unacknowledged = new Map<number, string>();
  readonly #early = new Map<number, Buffer>();
  #outgoing: Out[] = [];
  #isPosting = false;
  #isOver = false;
  #sent = 0;
  #heard = 0;
  #owesAcknowledgement = false;
  #waitedMs = 0;
  #quietMs = 0;
  #patienceMs = FIRST_PATIENCE_MS;

  /** `post` never rejects. */
  constructor(
    id: string,
    from: string,
    cipher: Cipher,
    post: (message: MailboxMessage) => Promise<unknown>,
    deliver: (item: In) => void,
  ) {
    this.id = id;
    this.#from = from;
    this.#cipher = cipher;
    this.#post = post;
    this.#deliver = deliver;
  }

  /** Whether all that was sent has arrived. */
  get isSettled(): boolean {
    return this.#outgoing.length + this.#unacknowledged.size === 0;
  }

  /** Items gather while a message is on its way, so a busy channel makes few jobs. */
  send(item: Out): void {
    if (this.#isOver) return;
    this.#outgoing.push(item);
    if (this.#isPosting) return;
    this.#isPosting = true;
    setImmediate(() => void this.#flush());
  }

  /** Why the other end has ended the channel, if the message says that it has. */
  farewellIn({ farewell }: MailboxMessage): string | undefined {
    if (farewell === undefined || farewell === GIVEN_UP) return farewell;
    return this.#cipher.open(farewell, 'farewell')?.toString();
  }

  /** A message that has been altered counts as lost. */
  receive({ heard, number, text }: MailboxMessage): void {
    const bytes = number === undefined ? undefined : this.#cipher.open(text!, `${number}`);
    if (number !== undefined && bytes === undefined) return;
    for (const sent of this.#unacknowledged.keys()) {
      if (sent >= heard) break;
      this.#unacknowledged.delete(sent);
      [this.#waitedMs, this.#patienceMs] = [0, FIRST_PATIENCE_MS];
    }
    if (number === undefined) return;
    this.#owesAcknowledgement = true;
    if (number >= this.#heard) this.#early.set(number, bytes!);
    for (let next; (next = this.#early.get(this.#heard)) !== undefined;) {
      this.#early.delete(this.#heard++);
      for (const item of deserialize(next) as In[]) if (!this.#isOver) this.#deliver(item);
    }
  }

  /** To be called as time passes, while the broker can be reached. */
  tick(elapsedMs: number, expectsNews = false): void {
    if (this.#isOver) return;
    this.#quietMs += elapsedMs;
    this.#waitedMs = this.#unacknowledged.size > 0 ? this.#waitedMs + elapsedMs : 0;
    if (this.#waitedMs >= this.#patienceMs) {
      [this.#waitedMs, this.#patienceMs] = [0, Math.min(2 * this.#patienceMs, LONGEST_PATIENCE_MS)];
      for (const [number, text] of this.#unacknowledged) void this.#write({ number, text });
    }
    // The other side may have ended the channel, and says so only in answer to a message.
    if (this.#owesAcknowledgement || (expectsNews && this.#quietMs >= LONGEST_QUIET_MS)) void this.#write({});
  }

  /** Nothing more is sent or delivered. With a reason, the other side is told. */
  async end(farewell?: string): Promise<void> {
    this.#isOver = true;
    if (farewell !== undefined)
      await this.#write({ farewell: this.#cipher.seal(Buffer.from(farewell), 'farewell') });
  }

  async #flush(): Promise<void> {
    while (this.#outgoing.length > 0 && !this.#isOver) {
      const number = this.#sent++;
      const text = this.#cipher.seal(serialize(this.#outgoing), `${number}`);
      this.#outgoing = [];
      this.#unacknowledged.set(number, text);
      await this.#write({ number, text });
    }
    this.#isPosting = false;
  }

  #write(contents: Pick<MailboxMessage, 'number' | 'text' | 'farewell'>): Promise<unknown> {
    this.#owesAcknowledgement = false;
    this.#quietMs = 0;
    return this.#post({ channel: this.id, from: this.#from, heard: this.#heard, ...contents });
  }
}
