import { readFileSync } from 'node:fs';
import path from 'node:path';

export function report({ R, C1_nF, C2_nF }: Record<string, number>, folder: string): void {
  const corners = JSON.parse(readFileSync(path.join(folder, 'corners.json'), 'utf8')) as { cutoff: number }[];
  const cutoffs = corners.map(({ cutoff }) => Math.round(cutoff));
  console.log(`Use ${Math.round(R)} ohms, ${C1_nF} nF and ${C2_nF} nF.`);
  console.log(`The cut-off lies between ${Math.min(...cutoffs)} and ${Math.max(...cutoffs)} Hz.`);
}
