// Calls of each kind that sleep for 5 ms: what one costs the two serial threads, and how many workers they keep busy.
import { measure, prepareProgram, prepareWorkspace, rounded, writeJson } from './measure.js';
import { atLeast, atMost, type Target } from './targets.js';
import { hasThreadTimes, withThreadTimes } from './threads.js';

const CALL_MS = 5;
const WORKERS = 16;
const [FEW, MANY] = [1000, 5000];

export const kindNames = ['objects', 'files', 'updates', 'packages'];

async function measureKind(workspace: string, kind: string, repeats: number) {
  const { built } = await prepareProgram(workspace, `programs/kinds/${kind}`);
  const probes = withThreadTimes(workspace);
  const env = { SUPERSCALAR_WORKERS: `${WORKERS}`, SUPERSCALAR_INLINE: 'never' };
  const { [FEW]: few, [MANY]: many } = await measure(
    workspace,
    [FEW, MANY].map((count) => ({
      name: `${count}`,
      group: `${count}`,
      command: [...probes, built, `${count}`],
      env,
    })),
    repeats,
  );
  // The difference between the two runs leaves out the start and the warming up.
  const [scoutMs, mainMs] = ['scout', 'main'].map(
    (role) => (many.figures[role] - few.figures[role]) / (MANY - FEW),
  );
  return {
    scoutMs: rounded(scoutMs, 3),
    mainMs: rounded(mainMs, 3),
    fed: Math.round(CALL_MS / Math.max(scoutMs, mainMs)),
    [`asleep, of ${WORKERS}`]: rounded((CALL_MS * (MANY - FEW)) / (many.medianMs - few.medianMs), 1),
  };
}

export async function benchKinds(kinds: readonly string[], repeats: number): Promise<Target[]> {
  if (!hasThreadTimes) throw new Error('This system does not give the processor time of a thread.');
  const workspace = prepareWorkspace();
  const results: Record<string, Awaited<ReturnType<typeof measureKind>>> = {};
  for (const kind of kinds) results[kind] = await measureKind(workspace, kind, repeats);
  console.log(
    `\nFor each call of ${CALL_MS} ms. "fed" is calculated, and the last column measured with tasks that sleep.`,
  );
  console.table(results);
  writeJson('kinds.json', { repeats, results });
  const { files } = results;
  return [
    ...kinds.map((kind) => atLeast(`${kind}: workers that can be fed at 5 ms a call`, results[kind].fed, 64)),
    ...(files
      ? [
          atMost(
            'a call with two small files: ms on the scout and the main thread',
            files.scoutMs + files.mainMs,
            0.2,
          ),
        ]
      : []),
  ];
}
