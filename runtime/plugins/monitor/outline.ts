// An outline travels in the link module as one string, which a plain run never opens and no bundler rewrites.
import type { Outline } from './run.js';

const zlib = () => process.getBuiltinModule('node:zlib');

export function packOutline(outline: Outline): string {
  return zlib().deflateSync(JSON.stringify(outline)).toString('base64');
}

export function unpackOutline(packed: string): Outline {
  return JSON.parse(zlib().inflateSync(Buffer.from(packed, 'base64')).toString()) as Outline;
}

/** False for a task that a workflow's language needs between the steps. */
export function isAuthors(task: number, { workflow }: Outline): boolean {
  return workflow?.steps.some((step) => step.task === task) ?? true;
}
