import type { ExpectedWrite } from '../../../runtime/manifest.js';
import type { StorePlan, TaskStores } from '../../../runtime/stores.js';
import { THIS, type Root } from '../../analysis/aliases.js';
import type { FoundStore, StoreUse } from '../../analysis/trusted/stores.js';
import { contains, hasOwnCopy, inner } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { StoreCode } from '../code.js';
import type { Copier } from '../module/copier.js';
import type { Reach } from '../module/part.js';
import type { Symbols } from '../../analysis/symbols.js';

export interface StoreContext {
  readonly inputs: readonly Root[];
  readonly assigned: readonly ts.Symbol[];
  readonly writes: readonly ExpectedWrite[];
  readonly reach: Reach;
  readonly symbols: Symbols;
  readonly hasThis: boolean;
  /** A function in a property can see all of its holder. */
  readonly seesHolders: boolean;
}

function liesBeside(plan: StorePlan, [key, ...rest]: readonly string[]): boolean {
  if (plan.kind !== 'holder' || rest.length === 0) return false;
  return (
    plan.others.includes(key) || plan.parts.some(([name, part]) => name === key && liesBeside(part, rest))
  );
}

/** Those of the stores that hold, now that it is known what the task reaches. */
export function planStores(found: readonly FoundStore[], context: StoreContext): TaskStores | undefined {
  // The members of a class are parts of their own.
  const isReached = (use: ts.Node, variable: ts.Symbol): boolean =>
    [...context.reach.parts].some(
      ({ root, copied, role }) =>
        (role === 'entry' || !hasOwnCopy(root, variable)) &&
        (ts.isClassLike(root) ? copied : [root]).some((code) => contains(code, use)),
    );
  const inputs = found.flatMap(({ root, plan, mentions, callsHolder }) => {
    const input = context.inputs.indexOf(root);
    const isSeenWhole =
      root === THIS
        ? context.hasThis
        : context.symbols.referencesTo(root).every((use) => mentions.includes(use) || !isReached(use, root));
    if (input < 0 || !isSeenWhole || (callsHolder && context.seesHolders)) return [];
    return {
      input,
      plan: plan.kind === 'cell' ? { ...plan, assigned: context.assigned.indexOf(root as ts.Symbol) } : plan,
    };
  });
  if (inputs.length === 0) return undefined;
  return {
    inputs,
    inputCount: context.inputs.length,
    otherWrites: context.writes.filter(({ input, keys }) => {
      const store = inputs.find((one) => one.input === input);
      return store === undefined || liesBeside(store.plan, keys);
    }),
    assignsOthers: inputs.filter(({ plan }) => plan.kind === 'cell').length < context.assigned.length,
  };
}

/** Both forms of the expression: for a stand-in, and as it was written. */
export function copyStoreUse(use: StoreUse, copier: Copier): StoreCode {
  const { node, action, key } = use;
  const { copied } = copier.part;
  const before = copied.length;
  const subject = copier.copy(use.subject);
  const update = typeof action === 'string' ? undefined : action;
  const given = action === 'call' ? (node as ts.CallExpression).arguments : update ? [update.operand] : [];
  const operands = given.map((operand) => (typeof operand === 'number' ? operand : copier.copy(operand)));
  const keyCopy = typeof key === 'object' ? copier.copy(key) : key;
  const isName = (key === undefined && use.cell === undefined) || ts.isIdentifier(inner(use.subject));
  // An update with an echo has a subject that can be evaluated again.
  if (!isName && !update?.echo) copier.replaced.set(use.subject, { kind: 'store-subject' });
  const original = copier.inside(node);
  copier.replaced.delete(use.subject);
  copied.length = before;
  return { kind: 'store', use, subject, isName, key: keyCopy, operands, original };
}
