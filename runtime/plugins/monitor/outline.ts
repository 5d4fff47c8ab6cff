// An outline travels in the link module as one string, which a plain run never opens and no bundler rewrites.
import { deflateSync, inflateSync } from 'node:zlib';
import type { Outline } from './run.js';

export function packOutline(outline: Outline): string {
  return deflateSync(JSON.stringify(outline)).toString('base64');
}

export function unpackOutline(packed: string): Outline {
  return JSON.parse(inflateSync(Buffer.from(packed, 'base64')).toString()) as Outline;
}
