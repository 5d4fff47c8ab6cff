// The languages and the features that the page is made of.
import type { OpenedFile } from '../model/protocol.js';
import type { EditorFeature } from './feature.js';
import { gricol, sweeps } from './gricol/adapter.js';
import { hosts } from './hosts/feature.js';
import { results } from './results/feature.js';
import { running } from './run/feature.js';
import { gelAdapter } from './gel/adapter.js';
import { tools } from './tools/feature.js';
import type { LanguageAdapter } from './language.js';

export const LANGUAGES: Record<OpenedFile['language'], LanguageAdapter> = {
  gel: gelAdapter,

  gricol,
};

export const FEATURES: readonly EditorFeature[] = [running, results, hosts, tools, sweeps];
