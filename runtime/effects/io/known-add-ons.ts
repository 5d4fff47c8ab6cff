// The native add-ons of which we know what they keep for the whole process, and which files they use. Any other is
// loaded off the main thread only on the word of a tag.
import type { EffectKind } from './turn.js';

/** The files of one call into an add-on, as it is handed them. */
export interface UsedPaths {
  readonly reads: readonly string[];
  readonly writes: readonly string[];
}

export interface KnownAddOn {
  readonly file: RegExp;
  /** The functions that only give a value, and that its package calls as it loads. */
  readonly questions?: readonly string[];
  /** Settings of the whole process, which its package resets as it loads. Without arguments, each only gives its value. */
  readonly settings?: readonly string[];
  /** No call of it leaves anything behind, so making one again cannot be seen. */
  readonly onlyComputes?: true;
  /** All that a call uses, if it does nothing else. */
  pathsOf?(name: string | undefined, values: readonly unknown[]): UsedPaths | undefined;
  /** Whether an input names no other file. */
  standsAlone?(chunks: Iterable<Uint8Array>): boolean;
}

/** JPEG, PNG, GIF, WebP, TIFF and HEIF. */
const RASTER = /^(\xff\xd8\xff|\x89PNG|GIF8|RIFF[^]{4}WEBP|II[*+]\0|MM\0[*+]|[^]{4}ftyp)/;
const DRAWING = /^(\xef\xbb\xbf)?\s*<[^\0]*$/;
const LEADS_ELSEWHERE = /(href\s*=\s*["']|url\(\s*["']?)(?!["']?(#|data:))|@import|<!ENTITY|\\/i;
const BUILT_IN_PROFILES = ['', 'srgb', 'p3', 'cmyk'];

/** The values of `key`, at any depth of the options. */
function valuesOf(key: string, holder: unknown, depth = 0): unknown[] {
  if (typeof holder !== 'object' || holder === null || ArrayBuffer.isView(holder) || depth > 4) return [];
  return Object.entries(holder).flatMap(([name, value]: [string, unknown]) =>
    name === key ? [value] : valuesOf(key, value, depth + 1),
  );
}

const SHARP: KnownAddOn = {
  file: /\/node_modules\/@img\/sharp-[^/]+\/lib\/sharp-\w+-\w+(-0\.[\d.]+)?\.node$/,
  questions: ['format', 'libvipsVersion', '_isUsingJemalloc', '_isUsingX64V2'],
  settings: ['cache', 'concurrency', 'simd'],
  pathsOf(name, [options]) {
    if (name !== 'pipeline' && name !== 'metadata' && name !== 'stats') return undefined;
    const { fileOut, withIccProfile } = options as Record<string, string>;
    // A font's file is registered for the whole process.
    if (!BUILT_IN_PROFILES.includes(withIccProfile) || valuesOf('textFontfile', options).length > 0)
      return undefined;
    const writes = name === 'pipeline' && fileOut !== '' ? [fileOut] : [];
    return { reads: valuesOf('file', options) as string[], writes };
  },
  standsAlone(chunks) {
    let text = '';
    for (const chunk of chunks) {
      text += Buffer.from(chunk).toString('latin1');
      if (RASTER.test(text)) return true;
      if (!DRAWING.test(text)) return false;
    }
    return !LEADS_ELSEWHERE.test(text);
  },
};

const KNOWN: readonly KnownAddOn[] = [
  SHARP,
  { file: /\/node_modules\/bcrypt\/.*\.node$/, onlyComputes: true },
  { file: /\/node_modules\/@libsql\/[^/]+\/index\.node$/ },
];

/** The packages of databases. A name only ever makes a call wait. */
const DATABASE =
  /\/node_modules\/(?!.*\/node_modules\/)(@[^/]+\/)?[^/]*(sql|db\b|level|odbc)|\/node_modules\/@\w*(sql|db)\//;

/** What a call of the add-on in this file counts as. */
export function effectOfAddOn(file: string): EffectKind {
  if (knownAddOn(file)?.onlyComputes) return 'computation';
  return DATABASE.test(file.replaceAll('\\', '/')) ? 'lasting' : 'addOn';
}

export function knownAddOn(file: string): KnownAddOn | undefined {
  return KNOWN.find((each) => each.file.test(file.replaceAll('\\', '/')));
}
