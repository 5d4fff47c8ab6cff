import { serialize } from 'node:v8';
import type { Declared, Inherited } from '../../../effects/files/types.js';
import type { SpanPlan } from '../../../shared/span-plan.js';
import { Field, Payload, type Conditions, type Slots } from '../../../shared/slots.js';
import { WHOLE_BLOCK } from '../../../values/blocks/references.js';
import {
  isReference,
  LARGEST_BODY_BYTES,
  type Cargo,
  type Inputs,
  type Inquiry,
  type Reply,
  type SpanOrder,
} from '../messages.js';
import type { RemoteCall, Supply } from './remote-call.js';
import type { Facts } from './facts.js';
import type { Supplies } from './supplies.js';
import type { Variables } from './variables.js';

export interface NumberedPlan extends SpanPlan {
  readonly length: number;
  /** The numbers of the blocks of its pieces, and then of its target. */
  readonly blocks: readonly number[];
}

export function plansOf(slots: Slots, call: number): NumberedPlan[] {
  if (!slots.has(call, Payload.Spans)) return [];
  const { buffer, byteOffset, length } = slots.read(call, Payload.Blocks);
  const numbers = new Float64Array(buffer, byteOffset, length / 8);
  let at = 0;
  return slots.plans(call).map((plan) => ({
    ...plan,
    length: numbers[at++],
    blocks: [...numbers.subarray(at, (at += plan.pieces.length + Number(plan.target !== 0)))],
  }));
}

/** Writes what a worker is told of a call, from the call's slot. */
export class Orders {
  readonly #slots: Slots;
  readonly #supplies: Supplies;
  readonly #facts: Facts;
  readonly #variables: Variables;

  constructor(slots: Slots, supplies: Supplies, facts: Facts, variables: Variables) {
    this.#slots = slots;
    this.#supplies = supplies;
    this.#facts = facts;
    this.#variables = variables;
  }

  /** The body of its order. What else the worker will need is added to the remote call. */
  write(remoteCall: RemoteCall): Cargo | Promise<Cargo> {
    const [slots, { call }] = [this.#slots, remoteCall];
    const input = slots.read(call, Payload.Input);
    if (slots.get(call, Field.Members) > 0) return this.#writeFrame(remoteCall, input);
    const isPlain = !slots.has(call, Payload.Spans) && !slots.has(call, Payload.Context);
    return isPlain && input.length < 1024 && !slots.has(call, Payload.Conditions)
      ? serialize({ input } satisfies Inputs)
      : this.#writeAll(remoteCall, input);
  }

  /** The body of the reply, and the objects that it names. */
  async reply(remoteCall: RemoteCall, inquiry: Inquiry): Promise<{ body: Cargo; supplies: Supply[] }> {
    // However large, variables stay in the channel: a transfer may be unencrypted, and ends on the worker's disk.
    if (inquiry.about === 'variable')
      return { body: serialize(this.#variables.answer(inquiry.environment, inquiry.name)), supplies: [] };
    const reply: Reply = { facts: await this.#facts.answer(remoteCall, inquiry.question, inquiry.path) };
    const body = await this.#supplies.cargoOfBytes(remoteCall, serialize(reply), LARGEST_BODY_BYTES);
    const contents = (reply.facts ?? []).flatMap(([, , answer]) =>
      typeof answer === 'object' && 'cargo' in answer ? [answer.cargo] : [],
    );
    const digests = [body, ...contents].filter(isReference).map(({ digest }) => digest);
    return { body, supplies: remoteCall.needs.filter(({ digest }) => digests.includes(digest)) };
  }

  /** An earlier try of the call may have written other bytes to the same blocks. */
  forgetTargets({ call }: RemoteCall): void {
    for (const { target, blocks } of plansOf(this.#slots, call))
      if (target !== 0) this.#supplies.forgetBlock(blocks.at(-1)!);
  }

  /** Returns once all that the call may read is on this machine, or will never be. */
  async awaitInputs({ call }: RemoteCall): Promise<void> {
    const inherited = this.#slots.readData<Inherited>(call, Payload.Inherited) ?? [];
    for (const { blocks, pieces } of plansOf(this.#slots, call))
      for (const number of blocks.slice(0, pieces.length)) await this.#supplies.awaitBlock(number);
    for (const [, entry] of inherited)
      if (entry.kind === 'file') await this.#supplies.awaitFiles(entry.content);
  }

  async #writeFrame(remoteCall: RemoteCall, input: Uint8Array): Promise<Cargo> {
    const [slots, { call }] = [this.#slots, remoteCall];
    const members = slots.get(call, Field.Members);
    const known = slots.has(call, Payload.Known) ? slots.read(call, Payload.Known) : undefined;
    const body = serialize({ input, members, known } satisfies Inputs);
    return this.#supplies.cargoOfBytes(remoteCall, body, LARGEST_BODY_BYTES);
  }

  async #writeAll(remoteCall: RemoteCall, bytes: Uint8Array): Promise<Cargo> {
    const [slots, supplies, { call }] = [this.#slots, this.#supplies, remoteCall];
    // The slot may go to another call at any `await`, if this one is squashed.
    const plans = plansOf(slots, call);
    const context = slots.has(call, Payload.Context)
      ? this.#variables.strip(slots.readText(call, Payload.Context))
      : undefined;
    const declared = slots.readData<Declared[]>(call, Payload.Files);
    const isInTurn = slots.readData<Conditions>(call, Payload.Conditions)?.isInTurn;
    const facts = context && (await this.#facts.foresee(remoteCall, context.cwd, declared ?? []));
    const spans: SpanOrder[] = [];
    for (const { pieces, target, length, blocks } of plans) {
      const parts = pieces.map((piece, index) =>
        supplies.pieceOf(remoteCall, blocks[index], piece.at, piece.length),
      );
      const order = { length, pieces: await Promise.all(parts), isWritten: target !== 0 };
      spans.push(length === WHOLE_BLOCK ? { ...order, length: pieces[0].length, isBlock: true } : order);
    }
    const input = await supplies.cargoOfBytes(remoteCall, bytes);
    const inputs: Inputs = {
      input,
      spans: spans.length > 0 ? spans : undefined,
      context: context?.stripped,
      declared,
      isInTurn,
      facts,
      umask: context && this.#facts.umask(),
    };
    return supplies.cargoOfBytes(remoteCall, serialize(inputs), LARGEST_BODY_BYTES);
  }
}
