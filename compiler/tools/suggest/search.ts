// Tries the most promising tags, and goes on to others for as long as they do not gain.
import type { Obstacle } from '../../types.js';
import type { Chooser, Proposal } from './choose.js';
import type { Precheck } from './precheck.js';
import type { Measurement, Trial } from './trials.js';

/** Each trial is a run of the program, and each check a compilation. */
const MOST_TRIALS = 3;
const MOST_CHECKS = 12;
/** Single runs differ by about that much. */
const LEAST_SPEED_UP = 1.1;
/** Where no gain can be measured, the trial must still show no great loss. */
const LEAST_SPEED_UP_IF_BUSY = 0.4;
/** Below this, starting the workers takes much of what they could save, whatever the tasks. */
export const SHORT_RUN_MS = 1000;

export interface Search {
  readonly chooser: Chooser;
  readonly minSpeedUp: number | undefined;
  check(proposals: readonly Proposal[]): Precheck;
  attempt(proposals: readonly Proposal[]): Promise<Trial>;
}

export interface Offer {
  readonly proposals: readonly Proposal[];
  readonly measurement: Measurement;
}

export function speedUpOf({ beforeMs, afterMs }: Measurement): number {
  return beforeMs / afterMs;
}

/** Whatever fails is rejected in the chooser, with its reason. */
export async function search(given: Search): Promise<Offer | undefined> {
  const { chooser, minSpeedUp } = given;
  let offer: Offer | undefined;
  let takesBestAlone = false;
  for (let [checks, trials] = [0, 0]; checks < MOST_CHECKS && trials < MOST_TRIALS; checks++) {
    const chosen = takesBestAlone ? bestAmong(chooser.choose()) : chooser.choose();
    if (chosen.length === 0) break;
    const checked = given.check(chosen);
    for (const [subject, obstacle] of checked.obstacles) chooser.reject(subject, obstacle);
    if (checked.obstacles.size > 0) continue;

    trials++;
    const { proposals, obstacles, measurement } = await given.attempt(checked.proposals);
    for (const [subject, obstacle] of obstacles) chooser.reject(subject, obstacle);
    if (!measurement) continue;
    const { subject } = proposals[0];
    if (measurement.agreement.verdict === 'differ') {
      chooser.reject(subject, { place: subject.place, ...differs(measurement) });
      return undefined;
    }
    const least = minSpeedUp ?? (measurement.isBusy ? LEAST_SPEED_UP_IF_BUSY : LEAST_SPEED_UP);
    const gains = speedUpOf(measurement) >= least;
    if (gains) offer = { proposals, measurement };
    // The others are tried again without the tags that did nothing.
    if (obstacles.size > 0) continue;
    if (offer) break;
    // A lesser task may have lost what the best one gained.
    const best = bestAmong(proposals);
    takesBestAlone ||= best.length < proposals.length;
    const blamed =
      best.length < proposals.length ? proposals.filter((each) => !best.includes(each)) : [best[0]];
    const isLast = trials === MOST_TRIALS || measurement.beforeMs < SHORT_RUN_MS;
    for (const { subject } of isLast ? proposals : blamed)
      chooser.reject(subject, { place: subject.place, ...tooSlow(measurement, least) });
    if (isLast) break;
  }
  return offer;
}

/** With those that serve it. */
function bestAmong(proposals: readonly Proposal[]): Proposal[] {
  return proposals.filter(({ serves }, index) => index === 0 || serves === proposals[0].subject);
}

function differs({ agreement }: Measurement): Omit<Obstacle, 'place'> {
  return {
    reason: `the trial gave another result than the sequential run (${agreement.differences[0]})`,
    fix: 'If that varies from run to run, make it steady. Otherwise tag it yourself, and ask superscalar verify.',
  };
}

function tooSlow(measurement: Measurement, least: number): Omit<Obstacle, 'place'> {
  return {
    reason: `in the trial it ran on the workers, but the speed-up was ${speedUpOf(measurement).toFixed(2)}, which is under ${least}`,
    fix: 'Try a larger input, or more cores. To get the tags all the same, add --min-speed-up 0.',
  };
}
