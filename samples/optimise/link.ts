import assert from 'node:assert';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';

export const folder = 'out/optimise';
/** Packets a second. Their sizes are uniform between 0.5 and 1.5 kB. */
const arrivalRate = 100;
/** The mean delay that is good enough, in seconds. */
export const targetDelay = 0.008;
const batches = 100;

export class GoodEnough extends Error {}

export function writeTemplate(path: string, thousandsOfPackets: number): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, `rate=${arrivalRate}\npackets=${1000 * thousandsOfPackets}\nbandwidth=BANDWIDTH\n`);
}

function readSettings(path: string): Record<string, number> {
  const pairs = readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split('='));
  return Object.fromEntries(pairs.map(([name, value]) => [name, Number(value)]));
}

/**
 * Fills a bandwidth into the template.
 * @task
 * @in template
 * @out config
 */
export function filter(template: string, bandwidth: number, config: string): void {
  writeFileSync(config, readFileSync(template, 'utf8').replace('BANDWIDTH', String(bandwidth)));
}

/**
 * Sends packets through the link's queue, and traces the mean delay of each batch of them.
 * @task
 * @in config
 * @out trace
 */
export function simulate(config: string, trace: string): void {
  const { rate, packets, bandwidth } = readSettings(config);
  let state = 2463534242 | 0;
  const random = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };

  const lines: string[] = [];
  let delay = 0;
  for (let batch = 0; batch < batches; batch++) {
    let total = 0;
    for (let packet = 0; packet < packets / batches; packet++) {
      const gap = -Math.log(random()) / rate;
      delay = Math.max(0, delay - gap) + (0.5 + random()) / bandwidth;
      total += delay;
    }
    lines.push(`batch${batch}=${total / (packets / batches)}`);
  }
  writeFileSync(trace, lines.join('\n'));
}

export function meanDelay(trace: string): number {
  return Object.values(readSettings(trace)).reduce((sum, delay) => sum + delay) / batches;
}

export function describeRound(bandwidth: number, delay: number): string {
  return `${bandwidth} kB/s: ${(1000 * delay).toFixed(3)} ms`;
}

/**
 * Reports a round, and ends the search if it meets the target.
 * @task
 * @in trace
 */
export function extract(trace: string, bandwidth: number): void {
  const delay = meanDelay(trace);
  console.log(describeRound(bandwidth, delay));
  if (delay <= targetDelay) throw new GoodEnough();
}

/** Compares the winning round's files with the Pollaczek-Khinchine formula for such a queue. */
export function checkWinner(config: string, trace: string): void {
  const { rate, packets, bandwidth } = readSettings(config);
  const expected = 1 / bandwidth + (rate * (13 / 12)) / (2 * bandwidth * (bandwidth - rate));
  const delay = meanDelay(trace);
  assert(delay <= targetDelay && Math.abs(delay / expected - 1) < 10 / Math.sqrt(packets));
  console.log(`${bandwidth} kB/s is enough; theory gives ${(1000 * expected).toFixed(3)} ms`);
}
