import { compileFunction } from 'node:vm';

export const MAP_META = 'superscalar.mapMeta';

/** Goes on the first line of an ES module that looks at its own location. */
export const META_PREFIX = `globalThis[Symbol.for('${MAP_META}')]?.(import.meta);`;

/** As Node decides it for a file whose package does not say. */
export function hasModuleSyntax(source: string): boolean {
  if (!/^\s*(import|export)\b|[;}](import|export)\b|\bimport\.meta\b/m.test(source)) return false;
  try {
    compileFunction(source.replace(/^#!/, '//'));
    return false;
  } catch {
    return true;
  }
}

export function withMetaMapped(source: string): string {
  if (!source.includes('import.meta') || !hasModuleSyntax(source)) return source;
  return META_PREFIX + source.replace(/^\uFEFF?#!/, '//');
}
