// What it costs to compare the state of a task's packages: once for each thread, and again for each call.
import { measure, prepareProgram, prepareWorkspace, rounded, writeJson } from './measure.js';
import { atLeast, type Target } from './targets.js';

const PACKAGES = ['none', 'marked', 'acorn', 'lodash'];
const [FEW, MANY] = [8, 88];
const CALL_MS = 25;

export async function benchPackages(repeats: number): Promise<Target[]> {
  const workspace = prepareWorkspace();
  const { plain, built } = await prepareProgram(workspace, 'programs/package-calls');
  const variants = PACKAGES.flatMap((name) => {
    const variant = (kind: string, file: string, count: number) => ({
      name: `${name} ${kind}`,
      group: `${name} ${count}`,
      command: [file, name, String(count), String(CALL_MS)],
    });
    return [variant('few', built, FEW), variant('many', built, MANY), variant('sequential', plain, MANY)];
  });
  // Fills the cache of what is learnt from the packages' sources.
  await measure(
    workspace,
    variants.filter(({ name }) => name.endsWith('few')),
    1,
  );
  const timings = await measure(workspace, variants, repeats);

  const extraMs = (name: string, kind: string): number =>
    timings[`${name} ${kind}`].figures.cpuMs - timings[`none ${kind}`].figures.cpuMs;
  const speedUp = (name: string): number =>
    timings[`${name} sequential`].medianMs / timings[`${name} many`].medianMs;
  const row = (name: string) => {
    const eachMs = (extraMs(name, 'many') - extraMs(name, 'few')) / (MANY - FEW);
    return {
      'once, ms': rounded(extraMs(name, 'few') - FEW * eachMs, 0),
      'each call, ms': rounded(eachMs, 1),
      'speed-up': rounded(speedUp(name)),
    };
  };
  console.log(
    `\nProcessor time of all threads, beyond that of a task without a package. Medians of ${repeats}.`,
  );
  console.table(Object.fromEntries(PACKAGES.map((name) => [name, row(name)])));
  writeJson('packages.json', { repeats, timings });
  return PACKAGES.slice(1).map((name) =>
    atLeast(`calls of ${CALL_MS} ms with ${name}: speed-up`, speedUp(name), 1),
  );
}
