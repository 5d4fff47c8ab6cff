import type { DiagramNode } from '../canvas/diagram.js';
import { createStore } from './store.js';

/** A small label on a node, such as a count of runs. */
export interface NodeBadge {
  readonly text: string;
  /** A colour's class from the monitor's kit, such as `running`, `returned`, `threw` or `ready`. */
  readonly colour: string;
  /** What it means, in a sentence. */
  readonly title?: string;
  readonly onClick?: () => void;
}

type BadgeSource = (node: DiagramNode) => readonly NodeBadge[];

export const badgeSources = createStore<ReadonlyMap<string, BadgeSource>>(new Map());

/** Replaces the badges that were set under this name. Only nodes whose badges look different are drawn again. */
export function setBadges(name: string, badgesOf: BadgeSource): void {
  badgeSources.set(new Map(badgeSources.get()).set(name, badgesOf));
}
