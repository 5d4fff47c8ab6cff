// Programs that cannot gain: annotating them must cost next to nothing.
import { roundsPerMicrosecond } from './graphs/calibrate.js';
import { measure, prepareProgram, prepareWorkspace, writeJson } from './measure.js';
import { atLeast, atMost, type Target } from './targets.js';

const cases = [
  { name: 'tasks of 1 µs', graph: 'independent', size: 1 },
  { name: 'a chain of 100 µs tasks', graph: 'chain', size: 100 },
  { name: 'a chain of 1 ms tasks', graph: 'chain', size: 1000 },
];
const loops = {
  typed: 'a hot loop over a typed array',
  plain: 'a hot loop over a plain array',
  calling: 'a hot loop with a rare call inside',
};

export async function benchOverhead(workMs: number, repeats: number): Promise<Target[]> {
  const workspace = prepareWorkspace();
  const compare = ({ plain, built }: { plain: string; built: string }, ...args: string[]) =>
    measure(
      workspace,
      [
        { name: 'sequential', command: [plain, ...args] },
        { name: 'superscalar', command: [built, ...args], patienceMs: 15_000 },
      ],
      repeats,
    );
  const graphs = await prepareProgram(workspace, 'graphs/main');
  const speed = roundsPerMicrosecond();
  const targets: Target[] = [];
  const results: Record<string, object> = {};

  for (const { name, graph, size } of cases) {
    const run = `${(1000 * workMs) / size}:${Math.round(size * speed)}`;
    const { sequential, superscalar } = (results[name] = await compare(graphs, graph, run));
    targets.push(atLeast(`${name}: speed over sequential`, sequential.medianMs / superscalar.medianMs, 0.9));
  }

  const hotLoop = await prepareProgram(workspace, 'programs/hot-loop');
  for (const [loop, name] of Object.entries(loops)) {
    const { sequential, superscalar } = (results[name] = await compare(hotLoop, loop));
    const ratio = superscalar.figures.loopMs / sequential.figures.loopMs;
    targets.push(atMost(`${name}: time over uncompiled`, ratio, 1.05));
  }
  writeJson('overhead.json', { repeats, workMs, results });
  return targets;
}
