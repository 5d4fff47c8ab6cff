// The parts of a shared scene keep working data, which each round writes before it reads. No worker could make that scene.
// overlap: 2
import { pause } from '../lib/pause.js';

class Part {
  latest: number[] = [];
  constructor(readonly weight: number) {}
  hit(n: number): void {
    this.latest = [n, n * this.weight];
  }
}

function shade(parts: Part[], n: number): number {
  pause(20);
  for (const part of parts) part.hit(n);
  return parts.reduce((sum, { latest }) => sum + latest[1], 0);
}

function render(count: number): number[] {
  const parts = Array.from({ length: count }, (_, i) => new Part(i));
  const scene = { parts };
  const shades: number[] = [];
  // @task @local scene
  for (let n = 0; n < 8; n++) shades.push(shade(scene.parts, n));
  return shades;
}
console.log(render(300).join());
