// The page's side of the protocol.
import { useEffect, useState } from 'react';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import type { EditorEvents, EditorRoutes, RouteInput, RouteOutput } from '../../model/protocol.js';
import { createStore } from './store.js';

const addressOf = (name: string): string => `/${name}${location.search}`;
const events = new EventTarget();

/** Events may have been missed while it was false. */
export const isConnected = createStore(true);

/** Rejects with a `Failure`. */
export async function request<Name extends keyof EditorRoutes>(
  name: Name,
  input: RouteInput<Name>,
): Promise<RouteOutput<Name>> {
  const body = JSON.stringify(input);
  const response = await fetch(addressOf(name), { method: 'POST', body }).catch(() => undefined);
  if (!response || response.status === 403)
    throw new Failure(
      'The editor has been stopped.',
      'Run superscalar edit again, and open its new address.',
    );
  const answer = (await response.json()) as { output: RouteOutput<Name>; message: string; fix: string };
  if (!response.ok) throw new Failure(answer.message, answer.fix);
  return answer.output;
}

/** Gives the function that ends the subscription. */
export function onServerEvent<Name extends keyof EditorEvents>(
  name: Name,
  listener: (data: EditorEvents[Name]) => void,
): () => void {
  const relay = (event: Event): void => listener((event as CustomEvent<EditorEvents[Name]>).detail);
  events.addEventListener(name, relay);
  return () => events.removeEventListener(name, relay);
}

/** Resolves once events arrive. */
export function connect(): Promise<unknown> {
  const source = new EventSource(addressOf('events'));
  source.addEventListener('message', (event: MessageEvent<string>) => {
    const { name, data } = JSON.parse(event.data) as { name: string; data: unknown };
    events.dispatchEvent(new CustomEvent(name, { detail: data }));
  });
  source.addEventListener('error', () => isConnected.set(false));
  source.addEventListener('open', () => isConnected.set(true));
  return new Promise((resolve) => source.addEventListener('open', resolve));
}

export interface RequestState<Output> {
  /** The last answer stays while the next is on its way. */
  readonly output?: Output;
  readonly failure?: Failure;
  readonly isLoading: boolean;
}

/** Asks again whenever the input or `version` changes. Without an input it does not ask. */
export function useRequest<Name extends keyof EditorRoutes>(
  name: Name,
  input: RouteInput<Name> | undefined,
  version?: unknown,
): RequestState<RouteOutput<Name>> {
  const [state, setState] = useState<RequestState<RouteOutput<Name>>>({ isLoading: input !== undefined });
  const key = JSON.stringify(input);
  useEffect(() => {
    if (input === undefined) return setState({ isLoading: false });
    let isWanted = true;
    setState(({ output }) => ({ output, isLoading: true }));
    request(name, input).then(
      (output) => isWanted && setState({ output, isLoading: false }),
      (failure: Failure) => isWanted && setState({ failure, isLoading: false }),
    );
    return () => void (isWanted = false);
  }, [name, key, version]);
  return state;
}
