// Why the state of packages keeps a call in place. Each completes "The task ...".

export const CHANGES_STATE =
  'changes the state of a package or a built-in (name the import in @local if no result depends on what earlier calls left in it)';
export const OTHER_STATE = 'uses a package or a built-in whose state differs from that on its worker';
export const OTHER_LOCAL =
  'has a @local variable that the main program has set up otherwise than its worker has';
export const UNCONFIRMED = 'may have outside effects, and its packages have not been compared yet';
export const KEEPS_DIFFERING =
  'uses a package whose state has changed, differed or taken too long to compare in its latest calls';

export function isAboutState(reason: string): boolean {
  return [CHANGES_STATE, OTHER_STATE, OTHER_LOCAL, UNCONFIRMED].includes(reason);
}
