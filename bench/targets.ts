// What each suite hands back: its figures beside the goals that the project has set for them.
import { writeJson } from './measure.js';

export interface Target {
  readonly measure: string;
  readonly value: number;
  readonly bound: 'at least' | 'at most';
  readonly goal: number;
  readonly met: boolean;
}

export function atLeast(measure: string, value: number, goal: number): Target {
  return { measure, value, bound: 'at least', goal, met: value >= goal };
}

export function atMost(measure: string, value: number, goal: number): Target {
  return { measure, value, bound: 'at most', goal, met: value <= goal };
}

export function printTargets(targets: readonly Target[]): void {
  const width = Math.max(...targets.map(({ measure }) => measure.length));
  console.log();
  for (const { measure, value, bound, goal, met } of targets) {
    const figure = Number.isNaN(value) ? 'none' : `${Number(value.toPrecision(3))}`;
    console.log(
      `${met ? 'met   ' : 'MISSED'}  ${measure.padEnd(width)}  ${figure.padStart(8)}  (${bound} ${goal})`,
    );
  }
}

export function writeTargets(targets: readonly Target[]): void {
  printTargets(targets);
  console.log(`${targets.filter(({ met }) => met).length} of ${targets.length} targets are met.`);
  writeJson('targets.json', { targets });
}
