import { readdir } from 'node:fs/promises';

export const state = { started: 0 };

function begin(of: typeof state): string {
  return of.started++ < 0 ? 'missing' : '.';
}

/** @task @inout of */
export async function step(of: typeof state): Promise<number> {
  return (await readdir(begin(of))).length;
}
