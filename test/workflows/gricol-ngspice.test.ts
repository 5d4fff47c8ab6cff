import fs from 'node:fs';
import path from 'node:path';
import { ES_PACKAGE, ROOT } from '../compiler/workspace.js';
import { needing } from '../runtime/monitor/tools.js';
import { Lab } from './studies.js';

/** Where the gain of the ideal circuit has fallen by 3 dB. */
function cutoffOf({ R, C1_nF, C2_nF }: Record<string, unknown>): number {
  const [r, c1, c2] = [R, C1_nF, C2_nF].map(Number);
  const half = 1 - (2 * c2) / c1;
  return Math.sqrt(half + Math.hypot(half, 1)) / (2e-9 * Math.PI * r * Math.sqrt(c1 * c2));
}

needing('ngspice').test(
  'the filter sample tunes a circuit, whose simulations agree with theory',
  async (t) => {
    const lab = new Lab(t, ES_PACKAGE);
    const filter = (file: string) => path.basename(file) !== 'out';
    fs.cpSync(path.join(ROOT, 'samples/workflows/filter'), lab.root, { recursive: true, filter });
    const { stdout, stderr } = await lab.build('filter.gricol.yaml').run(2, '--output', 's.results');
    t.is(stderr, '');
    t.regex(stdout, /^Use 2\d{4} ohms, 10 nF and 4\.7 nF\.\n.* between 9\d\d and 10\d\d Hz\.\nscan: 9 ran\n/);
    for (const { parameters, results } of [...lab.runs('scan'), ...lab.runs('trim')])
      t.true(Math.abs(Number(results.cutoff) / cutoffOf(parameters) - 1) < 1e-3);
    t.true(Math.abs(cutoffOf(lab.runs('report')[0].parameters) - 1000) < 6);
  },
);
