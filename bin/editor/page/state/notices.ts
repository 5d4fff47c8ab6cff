import { createStore } from './store.js';

export interface Notice {
  readonly message: string;
  readonly detail?: string | undefined;
  readonly isError?: boolean;
  readonly action?: { readonly label: string; readonly run: () => void };
}

const SHOWN_MS = 7000;

export const notice = createStore<Notice | undefined>(undefined);

/** Shows a short message for some seconds. An error stays until it is closed or replaced. */
export function notify(shown: Notice): void {
  notice.set(shown);
  if (!shown.isError) setTimeout(() => notice.get() === shown && notice.set(undefined), SHOWN_MS);
}

export function notifyOfError(error: unknown): void {
  const { message, fix } = error as { message: string; fix?: string };
  notify({ message, detail: fix, isError: true });
}
