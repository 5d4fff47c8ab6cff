// The components in reach of the workflow.
import { useEffect } from 'react';
import type { FoundComponent } from '../../model/study-protocol.js';
import type { KnownFiles } from '../../model/tools/from-command.js';
import { documentText } from '../state/document.js';
import { folderEntries } from '../state/files.js';
import { request } from '../state/server.js';
import { createStore, useStore } from '../state/store.js';

export const components = createStore<readonly FoundComponent[]>([]);

export async function listComponentsAgain(): Promise<void> {
  const named =
    documentText.get().match(/[^\s"',[{]+\.component\.ya?ml|(?<=["'])[^"'\n]+\.component\.ya?ml/gi) ?? [];
  const found = await request('components.list', { named }).catch(components.get);
  if (JSON.stringify(found) !== JSON.stringify(components.get())) components.set(found);
}

export function useComponents(): readonly FoundComponent[] {
  return useStore(components);
}

/** The component that the workflow names so. One from elsewhere is looked for when it is first needed. */
export function useComponent(file: string): FoundComponent['component'] | undefined {
  const found = useComponents().find((each) => each.file === file.replace(/^\.\//, ''));
  const isMissing = !found && file !== '';
  useEffect(() => void (isMissing && listComponentsAgain()), [isMissing, file]);
  return found?.component;
}

export function knownFiles(): KnownFiles {
  return new Map(folderEntries.get().map(({ path, kind }) => [path, kind]));
}
