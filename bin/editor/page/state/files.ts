import type { FolderEntry } from '../../model/protocol.js';
import { request } from './server.js';
import { createStore } from './store.js';

/** The files in and below the workflow's folder. */
export const folderEntries = createStore<readonly FolderEntry[]>([]);

/** It is called whenever the window gets the focus. Call it after writing a file. */
export async function listFilesAgain(): Promise<void> {
  const entries = await request('files.list', {}).catch(folderEntries.get);
  if (JSON.stringify(entries) !== JSON.stringify(folderEntries.get())) folderEntries.set(entries);
}
