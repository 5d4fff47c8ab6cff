// The main program and the scout describe a call in the same words.
import type { FileTag } from '../annotations/types.js';
import type { TaskPlan } from '../plan/tasks/types.js';

/** The first input. `self` stands for `this`. */
export function receiverOf({ receiver }: TaskPlan, self = 'this'): string {
  if (receiver === 'this') return self;
  return typeof receiver === 'string' ? receiver : `${self} === ${receiver.name!.text}`;
}

export function pathTags(tags: readonly FileTag[], valueOf: (tag: FileTag, index: number) => string): string {
  return `[${tags.map((tag, index) => `['${tag.direction}', '${tag.kind}', ${valueOf(tag, index)}]`).join(', ')}]`;
}
