import { wordsFor, type ReasonCode, type WaitCode } from '../../runtime/shared/reasons.js';
import type { SourceRange } from '../annotations/types.js';
import type { Obstacle } from '../types.js';

/** In the words that the runtime has for the same reason. */
export function obstacleAt(place: SourceRange, code: ReasonCode | WaitCode, detail?: string): Obstacle {
  return { place, code, ...wordsFor(code, detail) };
}
