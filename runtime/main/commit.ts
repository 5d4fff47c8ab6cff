import { hasSubscribers } from 'node:diagnostics_channel';
import type { FileRecord, Observation } from '../effects/files/types.js';
import { canReplayOutput, replayOutput, type Output } from '../effects/io/output.js';
import { isDescriptorWrite } from '../effects/io/transcript.js';
import { applyOutcome, CannotTravel, type Graph } from '../values/codec/index.js';
import { splitOutcome } from '../values/tables/reads.js';
import { allMatch, copyBytes, matches, rangesMatch } from '../shared/span-plan.js';
import type { Board } from '../shared/board.js';
import { WriteBack, Payload, CallState, type Conditions, type MemberConditions } from '../shared/slots.js';
import { because, type Reason } from '../shared/reasons.js';
import { fileRetirement } from './pool.js';
import type { CallInput, ProgramState, ActualCall } from './program.js';
import { Refusal } from './stores/journal.js';
import type { StoreReplay } from './stores/replay.js';

/** How a call ended. */
export interface Completion {
  readonly value: unknown;
  readonly threw: boolean;
}

/** Whether the call's typed arrays hold what its worker was given. Their contents are not in the input's bytes. */
export function spansMatch({ slots, arena }: Board, call: number, { spans }: Graph): boolean {
  if (spans.length === 0) return true;
  const reads =
    slots.state(call) >= CallState.Returned
      ? slots.readData<Conditions>(call, Payload.Conditions)?.reads
      : undefined;
  const plans = slots.plans(call);
  if (reads === undefined) return allMatch(plans, arena, spans);
  return spans.every((span, index) =>
    index in reads
      ? rangesMatch(plans[index], arena, span, reads[index])
      : matches(plans[index], arena, span),
  );
}

export function filesHold({ slots }: Board, call: number): boolean {
  const files = slots.readData<FileRecord>(call, Payload.FileRecord);
  return files === undefined || fileRetirement().stillHolds(files);
}

function objectionToEffects(
  channels: Conditions['channels'],
  output: Output | undefined,
  files: FileRecord | undefined,
): Reason | undefined {
  if (channels?.some(hasSubscribers)) return because('subscribed');
  if (output && !canReplayOutput(output)) return because('otherConsole');
  return files && !fileRetirement().stillHolds(files) ? because('tooEarly') : undefined;
}

/** As `commit`, for a member of a frame that depends on state. It has changed no input, and its caller prints. */
export function commitMember(
  site: ActualCall,
  { state, channels, files }: MemberConditions,
  output: Output | undefined,
  objects: readonly object[],
  tookMs: number,
  { packages }: ProgramState,
): Reason | undefined {
  const objection =
    packages.objectionTo(site, state, objects, tookMs) ?? objectionToEffects(channels, output, files);
  if (objection !== undefined) return objection;
  try {
    if (files) fileRetirement().commit(files);
  } catch (error) {
    if ('isUndone' in Object(error)) return because('cannotWrite', 'writes to a file or a stream');
    throw error;
  }
  if (state) packages.apply(site, state, output !== undefined);
  return undefined;
}

/**
 * Makes a finished call visible, if its worker saw just what the body would see: its memory has been
 * compared, and its files are compared here. Otherwise nothing changes, and the result is the reason.
 * The first `printed` pieces of its output have been printed already. With `unchecked`, its other
 * observations have been confirmed at their own time.
 */
export function commit(
  board: Board,
  call: number,
  site: ActualCall,
  input: CallInput,
  program: ProgramState,
  printed = 0,
  unchecked?: readonly Observation[],
): Completion | Reason {
  const { slots, arena } = board;
  const state = slots.state(call);
  const { cut } = input;
  if (state === CallState.Abandoned) {
    const reason = board.reasonOf(call);
    if (reason.code === 'changesState') program.packages.fillers.note(site, slots, call);
    return cut ? program.stores.noteRefusal(site, reason) : reason;
  }
  if (slots.writeBack(call) === WriteBack.Failed) return because('lostResults');
  let outcome = slots.read(call, Payload.Outcome);
  const graph = input.tables ? program.confirmReads(site, input, outcome) : input;
  if (graph === undefined) return because('staleEntries');
  if (input.tables) ({ outcome } = splitOutcome(outcome));
  const conditions = slots.readData<Conditions>(call, Payload.Conditions);
  const output = slots.readData<Output>(call, Payload.Output);
  const files = slots.readData<FileRecord>(call, Payload.FileRecord);
  const objection =
    program.packages.objectionTo(site, conditions?.state, input.objects, slots.tookMs(call)) ??
    objectionToEffects(
      conditions?.channels,
      output,
      files && unchecked ? { ...files, observations: unchecked } : files,
    );
  if (objection?.code === 'otherState') {
    const { fillers } = program.packages;
    if (fillers.repeatOnWorkers(program)) board.turns.noteAgreement(site.id);
    // It will fill in place what it has filled on its worker, and the other workers have missed that.
    if (conditions?.state?.isSecondTry) fillers.note(site, slots, call);
  }
  if (objection !== undefined) return objection;

  // A write to a descriptor fails if the reader has gone, and only the body knows what to make of that.
  const mayFail = output?.actions.some(isDescriptorWrite) === true;
  const print = output && ((): void => replayOutput(output, printed));
  const printFirst = mayFail ? print : undefined;
  const write = files ? (): void => fileRetirement().commit(files, printFirst) : printFirst;
  let replay: StoreReplay | undefined;
  const checkAndWrite = (ending: unknown): void => {
    replay = program.stores.check(site, cut!, ending, graph, conditions?.state);
    write?.();
  };
  let values: unknown[];
  try {
    values = applyOutcome(outcome, graph, program, cut ? checkAndWrite : write);
  } catch (error) {
    if (error instanceof Refusal) return program.stores.noteRefusal(site, because(error.code));
    if (files && 'isUndone' in Object(error)) return because('cannotWrite', 'writes to a file or a stream');
    if (mayFail && (error as NodeJS.ErrnoException).syscall === 'write')
      return because('cannotWrite', 'prints to a stream');
    if (error instanceof CannotTravel) return because('result', error.message);
    throw error;
  }
  const plans = slots.plans(call);
  for (let index = 0; index < plans.length; index++) {
    const { target } = plans[index];
    const span = input.spans[index];
    if (target !== 0) copyBytes(arena.view(target, span.length), span.buffer, span.start);
  }
  if (conditions?.state) program.packages.apply(site, conditions.state, output !== undefined);
  if (values.length > 1) program.assign(site, values);
  if (replay) values[0] = program.stores.apply(site, replay, slots.tookMs(call));
  if (!mayFail) print?.();
  return { value: values[0], threw: state === CallState.Threw };
}
