import fs from 'node:fs';
import { RemoteLab, test } from './remote-lab.js';

const samples = { sequences: ['parts=2'], swarm: ['particles=2', 'rounds=1'] };

for (const [name, args] of Object.entries(samples)) {
  test(`the sample ${name} runs remotely, and resumes after a kill`, async (t) => {
    const lab = RemoteLab.ofSample(t, name).build('flow.gel');
    const command = ['--input', 'input', '--output', 'out', ...args];
    const whole = await lab.run(0, ...command);
    const results = lab.contents('out');
    fs.rmSync(lab.path('out'), { recursive: true });

    Object.assign(lab.env, { SUPERSCALAR_CHECKPOINT: 'saved', SUPERSCALAR_REPORT: '1' });
    const hasRecord = () =>
      lab.has('saved/gel') &&
      fs
        .readdirSync(lab.path('saved/gel'))
        .some((store) =>
          fs.readdirSync(lab.path(`saved/gel/${store}`)).some((file) => /^job-.*json$/.test(file)),
        );
    await lab.kill(hasRecord, ...command);
    const { status, stdout, stderr } = await lab.remotely(0, ...command);
    t.deepEqual([status, stdout, lab.contents('out'), lab.reasons], [0, whole.stdout, results, []]);
    t.regex(stderr, / [1-9]\d* jobs? ran, and [1-9]/);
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
