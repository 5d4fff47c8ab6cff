import fs from 'node:fs';
import { RemoteLab, test } from './remote-lab.js';

/** A run is killed once it has recorded a call of `job`. */
const samples = {
  sequences: { args: ['parts=2'], job: 'search' },
  swarm: { args: ['particles=2', 'rounds=1'], job: 'evaluate' },
};

for (const [name, { args, job }] of Object.entries(samples)) {
  test(`the sample ${name} runs remotely, and resumes after a kill`, async (t) => {
    const lab = RemoteLab.ofSample(t, name).build('flow.gel');
    const command = ['--input', 'input', '--output', 'out', ...args];
    const whole = await lab.run(0, ...command);
    const results = lab.contents('out');
    fs.rmSync(lab.path('out'), { recursive: true });

    Object.assign(lab.env, { SUPERSCALAR_CHECKPOINT: 'saved', SUPERSCALAR_REPORT: '1' });
    const isRecord = (file: string) =>
      file.startsWith('calls-') && lab.read(`saved/${file}`).includes(`${job}(`);
    await lab.kill(() => lab.has('saved') && fs.readdirSync(lab.path('saved')).some(isRecord), ...command);
    const { status, stdout, stderr } = await lab.remotely(0, ...command);
    t.deepEqual([status, stdout, lab.contents('out'), lab.reasons], [0, whole.stdout, results, []]);
    t.regex(stderr, / [1-9]\d* replayed, [1-9]/);
  });
}

test('the sample binding runs remotely, and resumes after a kill', async (t) => {
  const lab = RemoteLab.ofSample(t, 'binding');
  lab.write({ 'variants.csv': lab.read('variants.csv').split('\n').slice(0, 2).join('\n') });
  lab.build('binding.gricol.yaml');
  const args = ['steps=1500', 'rounds=1', 'start=1', 'substrate=ethanol', 'beads=2', '--output', 's.results'];
  const { results, status } = await lab.compare(t, 's.results', ...args.slice(0, -2));
  t.deepEqual([status, lab.reasons], [0, []]);

  fs.rmSync(lab.path('s.results'), { recursive: true });
  lab.env.SUPERSCALAR_CHECKPOINT = 'saved';
  await lab.kill(() => lab.has('s.results/runs/simulate'), ...args);
  t.regex((await lab.remotely(0, ...args)).stdout, /minimise: 1 already finished\n[^]*report: 1 ran/);
  t.deepEqual([lab.snapshot(), lab.reasons], [results, []]);
});
