import type { PlannedCode } from '../../plan/code.js';
import type { Hoisted, SliceValue } from '../../plan/slices/types.js';
import { ts } from '../../typescript.js';

type Print = (code: PlannedCode) => string;

export function printHoisted({ temporary, value }: Hoisted, print: Print): string {
  return `${print(temporary)} = ${print(value)}`;
}

export function printOperands(operands: readonly PlannedCode[], print: Print): string[] {
  return [...new Set(operands.map(print))];
}

export function printSliceValue(code: SliceValue, print: Print): string {
  switch (code.kind) {
    case 'temporary':
      return `$ss_${code.id}`;
    case 'unknown':
      return '$ss.unknown';
    case 'stop':
      return '$ss.stop()';
    case 'sequence':
      return `(${[...code.calls.map((call) => printHoisted(call, print)), print(code.value)].join(', ')})`;
    case 'derived': {
      const names = printOperands(code.operands, print);
      return `$ss.derive(${[`(${names.join(', ')}) => (${print(code.value)})`, ...names].join(', ')})`;
    }
    case 'settled':
      return `$ss.settle(() => (${print(code.value)}))`;
    case 'forced':
      return `!!$ss.use(${print(code.value)})`;
    case 'decided':
      return `$ss.${code.tasks ? decideFor(code.tasks) : 'decide('}() => (${print(code.value)}))`;
    case 'assumed':
      return `(${print(code.test)} ?? ${code.otherwise})`;
    case 'resumed-callback':
      return `$ss.resumeRounds(${code.point}, ${print(code.callback)})`;
    case 'refilled': {
      const entries = `(${print(code.entries)})${code.isLength ? '.length' : ''}`;
      return `($ss_list.refill(() => ${entries}), ${code.test ? print(code.test) : 'true'})`;
    }
    case 'searching':
      return `$ss.searching(${print(code.callback)}, ${code.goesOnWith})`;
    case 'queued':
      return `Promise.resolve((${print(code.callback)})())`;
    case 'call': {
      const { node, callee } = code;
      const head = ts.isNewExpression(node)
        ? `new ${print(callee)}`
        : print(callee) + (node.questionDotToken ? '?.' : '');
      const call = `${head}(${code.arguments.map(print).join(', ')})`;
      if (code.isSearch) return `(${call}, $ss.stop())`;
      return code.isResultUnknown ? `(${call}, $ss.unknown)` : call;
    }
    case 'choice': {
      const [condition, decision] = [print(code.condition), print(code.decision)];
      const [first, second = condition] = code.ways.map(print);
      const operator = ts.isBinaryExpression(code.node) ? code.node.operatorToken.getText() : '&&';
      const value = `$ss.use(${condition})`;
      const goesOn = operator === '??' ? `${value} == null` : operator === '||' ? `!${value}` : value;
      const decide = `$ss.${code.tasks ? decideFor(code.tasks) : 'settle('}() => !!(${goesOn}))`;
      return `(${decision} = ${decide}) === undefined ? ($ss.gap(), $ss.unknown) : ${decision} ? ${first} : ${second}`;
    }
  }
}

function decideFor(tasks: readonly number[]): string {
  return `decideFor(${JSON.stringify(tasks)}, `;
}
