// The ids of a study's nodes, edges and slots, and what they stand for.
import type { BlockPlace } from '../../model/gricol/blocks.js';
import type { LinkAddress } from '../../model/gricol/links.js';
import { type ModuleAddress, modulesOf, type StudyModule } from '../../model/gricol/modules.js';
import type { BlockEntry } from '../../model/gricol/study.js';

/** The four kinds of module in GriCoL, with the keys that belong to each. */
export const STAGES = {
  Parameterisation: ['table', 'zip', 'parameters', 'where'],
  Selection: ['receive', 'select'],
  Replacement: ['replace'],
  Computation: ['compute'],
} as const satisfies Record<string, readonly ModuleAddress['kind'][]>;

export type Stage = keyof typeof STAGES;

export const blockId = (name: string): string => `block ${name}`;
export const linkId = ({ role, to, key }: LinkAddress): string => `link ${JSON.stringify({ role, to, key })}`;
export const moduleId = ({ kind, key }: ModuleAddress): string => `${kind} ${key}`;
export const slotId = (place: BlockPlace): string => JSON.stringify(place);

export function blocksIn(ids: readonly string[]): string[] {
  return ids.flatMap((id) => /^block (.*)$/s.exec(id)?.[1] ?? []);
}

export function linksIn(ids: readonly string[]): LinkAddress[] {
  return ids.flatMap((id) =>
    id.startsWith('link ') ? [JSON.parse(id.slice('link '.length)) as LinkAddress] : [],
  );
}

export function modulesAt(block: BlockEntry, stage: Stage): StudyModule[] {
  return modulesOf(block).filter(({ kind }) => (STAGES[stage] as readonly string[]).includes(kind));
}

/** A stage stands for all its modules. */
export function modulesIn(block: BlockEntry, ids: readonly string[]): StudyModule[] {
  const inStages = ids.flatMap((id) =>
    Object.hasOwn(STAGES, id) ? modulesAt(block, id as Stage).map(moduleId) : [],
  );
  return modulesOf(block).filter((module) => [...ids, ...inStages].includes(moduleId(module)));
}
