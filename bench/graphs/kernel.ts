export const graphNames = ['independent', 'chain', 'stencil', 'tree', 'fft'] as const;
export type Graph = (typeof graphNames)[number];

/** The tasks in one layer of the stencil and of the FFT. */
export const width = 64;

/** The runs that the command line asks for, after the name of the graph. */
export function readRuns(): { name: string; count: number; rounds: number }[] {
  return process.argv.slice(3).map((name) => {
    const [count, rounds] = name.split(':').map(Number);
    return { name, count, rounds };
  });
}

export function layerCount(tasks: number): number {
  return Math.max(2, Math.round(tasks / width));
}

export function butterflyPartner(index: number, layer: number): number {
  return index ^ (1 << (layer % Math.log2(width)));
}

/**
 * Takes a time in proportion to `rounds`, and gives a result that depends on both inputs.
 * @task
 */
export function work(a: number, b: number, rounds: number): number {
  let state = (Math.imul(a, 31) + b + 1) | 0;
  for (let i = 0; i < rounds; i++) state = (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + i) | 0;
  return state >>> 8;
}
