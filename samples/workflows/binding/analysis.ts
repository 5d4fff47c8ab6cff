import { readFileSync } from 'node:fs';
import path from 'node:path';

interface Simulation {
  binding: number;
  kinetic: number;
  temperature: number;
}

/** Averages over the starting positions. Equipartition checks the engine: the mean of v² is the temperature. */
export function average(_: unknown, folder: string): { mean: number; spread: number } {
  const runs = JSON.parse(readFileSync(path.join(folder, 'runs.json'), 'utf8')) as Simulation[];
  for (const { kinetic, temperature } of runs) {
    if (Math.abs(kinetic / temperature - 1) > 0.25)
      throw new Error(`A run at ${temperature} has a kinetic temperature of ${kinetic}.`);
  }
  const energies = runs.map(({ binding }) => binding);
  const mean = energies.reduce((sum, energy) => sum + energy) / energies.length;
  const spread = Math.max(...energies) - Math.min(...energies);
  return { mean: Number(mean.toFixed(4)), spread: Number(spread.toFixed(4)) };
}

export function report(best: {
  enzyme: string;
  substrate: string;
  mean: number;
  temperature: number;
  bound: number;
}): void {
  console.log(`${best.enzyme} holds ${best.substrate} best, with an energy of ${best.mean}.`);
  console.log(
    `At a temperature of ${best.temperature} it is bound for ${Math.round(100 * best.bound)}% of the time.`,
  );
}
