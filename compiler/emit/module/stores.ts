import { Step } from '../../../runtime/stores.js';
import type { PlannedCode, StoreCode } from '../../plan/code.js';
import { ts } from '../../typescript.js';

/** Holds the subject of a use until its first step, before which no other code runs. */
export const STORE_SUBJECT = '$ss_subject';

export const STORE_HELPERS = `var ${STORE_SUBJECT}, $ss_cell; const { StandIn: $ss_StandIn, cell: $ss_cellOf } = $ss.stores; const $ss_same = ($ss_value) => $ss_value;`;

export function printStoreUse(code: StoreCode, print: (code: PlannedCode) => string): string {
  const { use, isName, original } = code;
  const subject = isName ? `(${print(code.subject)})` : STORE_SUBJECT;
  const first = isName ? subject : `(${STORE_SUBJECT} = ${print(code.subject)})`;
  const [test, standIn] =
    use.cell === undefined
      ? [`${first} instanceof $ss_StandIn`, subject]
      : [`($ss_cell = $ss_cellOf(${first}, ${JSON.stringify(use.cell)}))`, '$ss_cell'];
  // A bracket would continue the line before.
  const opens = ts.findAncestor(use.node, ts.isExpressionStatement)?.getStart() === use.node.getStart();
  return `${opens ? '$ss_same' : ''}(${test} ? ${onStandIn(code, standIn, print)} : (${print(original)}))`;
}

function onStandIn(
  { use, key, operands }: StoreCode,
  standIn: string,
  print: (code: PlannedCode) => string,
): string {
  const { action } = use;
  const keyText = typeof key === 'object' ? `(${print(key)})` : JSON.stringify(key ?? 0);
  const list = [keyText, ...operands.map((one) => (typeof one === 'number' ? one : print(one)))].join(', ');
  if (action === 'length') return `${standIn}.length`;
  if (typeof action === 'string') return `${standIn}.${action}(${list})`;
  if (action.step === Step.set) return `${standIn}.set(${list})`;
  return `${standIn}.update(${action.step}, ${standIn}.changes, ${list})`;
}
