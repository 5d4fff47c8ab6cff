// When workers join a main thread that runs calls itself.
import { CALL_TIME_SMOOTHING, SMOOTHING } from './index.js';

export const SOLO_POLL_MS = 10;
/** Until a worker has loaded the packages, they are taken for light ones. */
export const ASSUMED_LOAD_MS = 40;
/** What joining costs in processor time: this, and a multiple of the time that the packages took to load. */
const JOINING_MS = 250;
const WARM_UP_PER_LOAD = 6;
/** For small calls, V8 must also compile the code of frames on every thread. */
const FRAMING_MS = 250;
/** Work whose end is out of sight is taken to go on for this multiple of its time so far. */
const UNSEEN_FACTOR = 2;
/** V8's compiler and collector will work for a worker as they have for the main thread, and then go on. */
const BACKGROUND_FACTOR = 2;
/** The main thread's first look at the packages, in the same unit. */
const READING_PER_LOAD = 1.5;
/** The calls of a package still speed up after this long, and a multiple of its load. */
const SPEEDING_UP_MS = 50;
const SPEEDING_UP_PER_LOAD = 3;
/** What the checks leave of a spare core. */
const USEFUL_SHARE = 0.75;
const LEAST_FREE_CORES = 0.2;
/** The main thread may spend this share of a run on a look for which it sees too few calls. */
const READING_SHARE = 0.1;
/** A worker should end its call before the main thread gets there, though its first also reads the packages. */
const LEAST_LEAD_MS = 25;
const LEAD_PER_CALL = 2;
const FIRST_LEAD_PER_LOAD = 10;
const LEAD_DECAY = 0.7;
/** It leaves most of the window to the workers. */
const MOST_CALLS_LEFT = 256;
/** Long calls that come after short ones wait at most this long to be counted, or a multiple of what an epoch costs. */
const SOLO_PAUSE_MS = 250;
const SOLO_PAUSE_PER_START = 50;

export interface SoloFacts {
  /** The time that the main thread has spent on calls, what one has taken it of late, and what `@cost` says. */
  readonly elapsedMs: number;
  readonly callMs: number;
  readonly statedMs: number;
  /** Those that the scout has found, and whether they are all. */
  readonly callsLeft: number;
  readonly seesEnd: boolean;
  readonly loadMs: number;
  /** What the process has used beyond one core. */
  readonly backgroundMs: number;
  readonly spareCores: number;
}

export function paysToJoin(facts: SoloFacts): boolean {
  const { elapsedMs, callMs, statedMs, callsLeft, seesEnd, loadMs, backgroundMs, spareCores } = facts;
  const warmth = elapsedMs / (elapsedMs + SPEEDING_UP_MS + SPEEDING_UP_PER_LOAD * loadMs);
  const leftMs = Math.max(
    callsLeft * Math.max(statedMs, warmth * callMs),
    seesEnd ? 0 : UNSEEN_FACTOR * elapsedMs,
  );
  const fixedMs = JOINING_MS + (needsFrames(callMs) ? FRAMING_MS : 0);
  const costMs = fixedMs + WARM_UP_PER_LOAD * loadMs + BACKGROUND_FACTOR * Math.max(0, backgroundMs);
  // While V8 is compiling for the main thread, a worker would take the core from it.
  const freeCores = Math.max(spareCores - Math.max(0, backgroundMs) / elapsedMs, LEAST_FREE_CORES);
  return leftMs * freeCores * USEFUL_SHARE > costMs && paysToRead(leftMs, elapsedMs, loadMs);
}

/** The time between two epochs that only count calls. */
export function soloPauseMs(elapsedMs: number, startingMs: number): number {
  return Math.min(elapsedMs, Math.max(SOLO_PAUSE_MS, SOLO_PAUSE_PER_START * startingMs));
}

/** Whether the main thread should read the packages, so that it can use what workers have done. */
export function paysToRead(leftMs: number, elapsedMs: number, loadMs: number): boolean {
  return leftMs / 2 + READING_SHARE * elapsedMs > READING_PER_LOAD * loadMs;
}

/** How far ahead of the main thread a worker looks for a call, in the main thread's time. */
export const firstLeadMs = (loadMs: number): number => LEAST_LEAD_MS + FIRST_LEAD_PER_LOAD * loadMs;

export function nextLeadMs(leadMs: number, tookMs: number): number {
  return Math.max(LEAST_LEAD_MS, LEAD_PER_CALL * tookMs, LEAD_DECAY * leadMs);
}

export function callsToLeave(leadMs: number, roundMs: number): number {
  return Math.min(Math.ceil(leadMs / roundMs), MOST_CALLS_LEFT);
}

/** Whether the main thread has slept for so long without a call of its own that a worker would use its core better. */
export const hasIdled = (sleptMs: number, roundMs: number): boolean => sleptMs > 300 + 2 * roundMs;

/** A shorter call is not worth sending alone. */
export const SHORTEST_SENT_MS = 0.3;
/** Such rounds gain only in frames or strides, whose lengths are learnt from what workers do. */
export const MOST_SHORT_ROUNDS = 16;

/** Whether rounds that took the main thread this long are of that kind. The time is 0 until it is known. */
export const needsFrames = (roundMs: number): boolean => roundMs > 0 && roundMs < SHORTEST_SENT_MS;

/** One slow call says little, since the thread may have been waiting for a core. */
export function followerMs(mean: number, latest: number): number {
  return mean + SMOOTHING * (Math.min(latest, 4 * SHORTEST_SENT_MS) - mean);
}

export const smoothRoundMs = (mean: number, latest: number): number =>
  mean + CALL_TIME_SMOOTHING * (latest - mean);
