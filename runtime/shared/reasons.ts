// Why a call runs on the main thread. The runtime acts on a reason's code, and only people read its text.
import { OF_CALLS, OF_WAITS, type CatalogueEntry } from './catalogue.js';

export type ReasonCode = keyof typeof OF_CALLS;
export type WaitCode = keyof typeof OF_WAITS;

/** What a user is told. */
export interface Advice {
  readonly reason: string;
  readonly fix: string;
  /** See `CatalogueEntry`. */
  readonly promise?: string | undefined;
}

export interface Reason {
  readonly code: ReasonCode;
  /** Completes "The task ...". */
  readonly text: string;
  /** It is that of earlier calls, after which this one was not tried. */
  readonly isInherited?: true;
}

export function because(code: ReasonCode, detail = ''): Reason {
  return { code, text: OF_CALLS[code].says.replace('%', () => detail) };
}

/** Bare words are those of a guard. */
export function toReason(reason: Reason | string): Reason {
  return typeof reason === 'string' ? because('needsMain', reason) : reason;
}

export function isReason(value: object | undefined): value is Reason {
  return value !== undefined && Object.hasOwn(value, 'code');
}

export function isReasonCode(code: string): code is ReasonCode {
  return Object.hasOwn(OF_CALLS, code);
}

export function isHarmless({ code }: Reason): boolean {
  return 'isHarmless' in OF_CALLS[code];
}

export function isAboutState({ code }: Reason): boolean {
  return code === 'changesState' || code === 'otherState' || code === 'otherLocal' || code === 'unconfirmed';
}

/** Whether the scout must start again from the program's present state. */
export function isMisprediction(code: ReasonCode | undefined): boolean {
  const isAboutStores = code === 'needsStore' || code === 'staleElements' || code === 'needsOperands';
  return isAboutStores || code === 'unforeseen' || code === 'needsWhole' || code === 'outdatedTable';
}

/** Whether the worker's call was one that the program never reached. */
export function hadOtherInputs({ code }: Reason): boolean {
  return isMisprediction(code) || code === 'inputsChanged';
}

export function wordsFor(code: ReasonCode | WaitCode, detail = ''): Advice {
  const { says, fix, promise }: CatalogueEntry = isReasonCode(code) ? OF_CALLS[code] : OF_WAITS[code];
  const reason = `${isReasonCode(code) ? 'it ' : ''}${says.replace('%', () => detail)}`;
  return promise ? { reason, fix, promise } : { reason, fix };
}

/** `foreseen` is what the compiler has against the task. If that is the same reason, it knows the fix best. */
export function adviceOn({ code, text }: Reason, foreseen?: Advice): Advice {
  const reason = `it ${text}`;
  return foreseen?.reason === reason ? foreseen : { ...wordsFor(code), reason };
}

/** As the outcome of an abandoned call. */
export function encodeReason(reason: Reason | string): Buffer {
  const { code, text } = toReason(reason);
  return Buffer.from(`${code} ${text}`);
}

export function decodeReason(bytes: Uint8Array): Reason {
  const [, code, text] = /^(\w+) (.*)$/s.exec(Buffer.from(bytes).toString()) ?? [
    '',
    'stopped',
    'was stopped',
  ];
  return { code: code as ReasonCode, text };
}
