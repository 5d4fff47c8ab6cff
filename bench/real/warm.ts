// Repeated runs of the real programs on warm workers. No call is replayed: each runs again.
import { WarmPlace } from '../../scripts/harness/warm.js';
import { mean, measure, rounded, writeJson } from '../measure.js';
import { atLeast, type Target } from '../targets.js';
import { argumentsFor, calibrate, prepare, prepareReal } from './suite.js';

export interface WarmOptions {
  /** The length of the sequential run. */
  readonly seconds: number;
  readonly repeats: number;
}

/** The first loads the packages, and V8 is still optimising them in the second. */
const WARMING_RUNS = 2;
/** Below this gain of piscina's, a program is mostly warming up. */
const LOW_GAIN = 1.3;

async function measureProgram(workspace: string, name: string, { seconds, repeats }: WarmOptions) {
  const { plain, peer, built } = await prepareReal(workspace, name);
  const count = (await calibrate(workspace, name, plain, 1000 * seconds))(1000 * seconds);
  const args = argumentsFor(workspace, name, count);
  const place = new WarmPlace();
  const warm = { name: 'warm', command: [built, ...args], env: place.env };
  const others = Object.entries({ sequential: plain, piscina: peer, cold: built }).map(([variant, file]) => ({
    name: variant,
    command: [file, ...args],
  }));
  try {
    await measure(workspace, [warm], WARMING_RUNS);
    const timings = await measure(workspace, [...others, warm], repeats);
    const [sequentialMs, piscinaMs, coldMs, warmMs] = [...others, warm].map(
      (each) => timings[each.name].medianMs,
    );
    const [resident] = await place.residents();
    return { name, count, sequentialMs, piscinaMs, coldMs, warmMs, residentMb: (resident?.bytes ?? 0) / 1e6 };
  } finally {
    await place.close();
  }
}

export async function benchWarm(names: readonly string[], options: WarmOptions): Promise<Target[]> {
  const workspace = prepare();
  const results = [];
  for (const name of names) {
    console.log(`Measuring ${name}`);
    results.push(await measureProgram(workspace, name, options));
  }
  console.log(
    `\nSpeed-ups over the sequential run, from medians of ${options.repeats}. Warm is after ${WARMING_RUNS} runs or more. All outputs are equal.`,
  );
  console.table(
    results.map(({ name, count, sequentialMs, piscinaMs, coldMs, warmMs, residentMb }) => ({
      program: name,
      items: count,
      'sequential s': rounded(sequentialMs / 1000),
      piscina: rounded(sequentialMs / piscinaMs),
      cold: rounded(sequentialMs / coldMs),
      warm: rounded(sequentialMs / warmMs),
      'resident MB': rounded(residentMb, 0),
    })),
  );
  writeJson('warm.json', { ...options, results });
  const low = results.filter(({ sequentialMs, piscinaMs }) => sequentialMs / piscinaMs < LOW_GAIN);
  const overPiscina = low.map(({ piscinaMs, warmMs }) => Math.log(piscinaMs / warmMs));
  const overCold = results.filter((each) => !low.includes(each)).map(({ coldMs, warmMs }) => coldMs / warmMs);
  const targets: Target[] = [];
  if (low.length > 0)
    targets.push(
      atLeast(
        `warm: geometric mean over piscina, where that gains under ${LOW_GAIN}`,
        Math.exp(mean(overPiscina)),
        2,
      ),
    );
  if (overCold.length > 0)
    targets.push(atLeast('warm: the worst of the others, over cold', Math.min(...overCold), 1));
  return targets;
}
