import type {
  CatchCopy,
  PlannedCode,
  SourceCopy,
  ImportedValue,
  JsxCopy,
  Pattern,
  Rewrite,
} from '../../plan/code.js';
import type { Definition, RootPlan, SidePlan } from '../../plan/module/types.js';
import { isAsync } from '../../syntax.js';
import { ts } from '../../typescript.js';
import { strictName, type Names } from '../names.js';
import { copyOf } from '../origins.js';
import { exportsName, registerFunction, registerRoot } from '../registrations.js';
import { wrappingOf } from './guards.js';
import { printSliceValue } from './slice-values.js';
import { printSlice } from './slices.js';
import { checkOfCaught } from './sloppy.js';
import { printStub } from './stubs.js';
import { printStoreUse, STORE_SUBJECT } from './stores.js';

/** In the operand of `new`, a call would take the constructor's arguments. */
function asOperand(call: string, node: ts.Node): string {
  return ts.findAncestor(node, ts.isNewExpression) ? `(${call})` : call;
}

function literal(value: string | number): string {
  return typeof value === 'string' ? JSON.stringify(value) : String(value);
}

/** Turns the planned code of one side of the task module into text. */
export class Printer {
  readonly names: Names;
  readonly #side: SidePlan;
  readonly #marked: readonly ts.Symbol[];

  constructor(side: SidePlan, names: Names, marked: readonly ts.Symbol[] = []) {
    this.#side = side;
    this.#marked = marked;
    this.names = names;
  }

  /** One whose code marks the reads of these variables. */
  marking(variables: readonly ts.Symbol[]): Printer {
    return new Printer(this.#side, this.names, variables);
  }

  readonly print = (code: PlannedCode): string => {
    switch (code.kind) {
      case 'copy':
        return this.#copy(code);
      case 'name':
        return this.names.of(code.symbol);
      case 'pattern':
        return this.#pattern(code);
      case 'refusal': {
        const call = asOperand(`$ss.refuse(${JSON.stringify(code.reason)})`, code.node);
        return ts.isDecorator(code.node) ? `@(${call})` : call;
      }
      case 'function': {
        const { node, copy } = code;
        if (ts.isMethodDeclaration(node)) return `Object.values({ ${this.#copy(copy)} })[0]`;
        return (isAsync(node) && !ts.isArrowFunction(node) ? 'async ' : '') + this.#copy(copy);
      }
      case 'module':
        return `$ss_module${code.module}${code.member ? `.${code.member}` : ''}`;
      case 'require':
        return `$ss_module${code.module}.require(${JSON.stringify(code.specifier)})`;
      case 'import': {
        const loading = `import(${JSON.stringify(code.specifier)})`;
        return code.root === undefined ? loading : `$ss.roots.imported(${code.root}, ${loading})`;
      }
      case 'imported':
        return this.#imported(code);
      case 'exports':
        return exportsName(code.use);
      case 'implied':
        return `$ss_import${code.id}`;
      case 'catch':
        return this.#catch(code);
      case 'jsx':
        return this.#jsx(code);
      case 'receiver':
        return asOperand('$ss_receiver(this)', code.node);
      case 'reserved': {
        const { text, parent } = code.node;
        const isShorthand =
          ts.isBindingElement(parent) &&
          ts.isObjectBindingPattern(parent.parent) &&
          !parent.propertyName &&
          !parent.dotDotDotToken;
        return `${isShorthand ? `${text}: ` : ''}${strictName(text)}`;
      }
      case 'constant':
        return `(${literal(code.value)})`;
      case 'enum': {
        const members = code.node.members.map(
          ({ name }, at) => `${name.getText()} = ${literal(code.values[at])}`,
        );
        return `(() => { enum $ss_enum { ${members.join(', ')} } return $ss_enum; })()`;
      }
      case 'property':
        return `(({ ${code.key.getText()}: value }) => value)(${this.#copy(code.source)})`;
      case 'undefined':
        return 'undefined';
      case 'store':
        return printStoreUse(code, this.print);
      case 'store-subject':
        return STORE_SUBJECT;
      case 'slice':
        return printSlice(code, this);
      case 'stub':
        return printStub(code, this.names);
      default:
        return printSliceValue(code, this.print);
    }
  };

  definition({ symbol, value, isFunction, root, portable }: Definition): string {
    const [name, text] = [this.names.of(symbol), this.print(value)];
    if (root) return this.loadRoot(root, name, text);
    // An anonymous function takes its name from what it is assigned to.
    const key = JSON.stringify(this.names.declared(symbol) ?? 'default');
    const isRenamed = isFunction && key !== JSON.stringify(name);
    const named = isRenamed || portable ? `({ ${key}: ${text} })[${key}]` : text;
    return `const ${name} = ${portable ? registerFunction(portable, this.names.of, this.names).join(named) : named};`;
  }

  localDefinitions(symbols: readonly ts.Symbol[]): string {
    return symbols.map((symbol) => this.definition(this.#side.localDefinitions.get(symbol)!)).join('\n');
  }

  /** A package that fails to load keeps only its own tasks in place. In a list, a `then` of its is not called. */
  loadRoot(root: RootPlan, name: string, value: string): string {
    return `const [${name}] = await $ss.load(${root.id}, async () => [${value}]); ${registerRoot(root, name)}`;
  }

  #copy({ node, from, to, changes }: SourceCopy): string {
    const file = node.getSourceFile();
    let [text, copied] = ['', from];
    const insert = (at: number, inserted: string, resume = at): void => {
      text += copyOf(file, copied, at) + inserted;
      copied = resume;
    };
    const apply = (change: Rewrite): void => {
      const { node, guards, replacement } = change;
      const [start, wrapping] = [
        node.getStart(file),
        guards.length > 0 && wrappingOf(guards, node, this.names, this.#marked),
      ];
      if (wrapping) insert(start, wrapping[0]);
      const replaced = replacement && this.print(replacement);
      const written = file.text.slice(start, node.end);
      const isShorthand = ts.isShorthandPropertyAssignment(node.parent) && node.parent.name === node;
      if (replaced === undefined) change.changes.forEach(apply);
      else if (replacement!.kind !== 'name' || replaced !== written)
        insert(start, isShorthand ? `${written}: ${replaced}` : replaced, node.end);
      if (wrapping) insert(node.end, wrapping[1]);
    };
    changes.forEach(apply);
    return text + copyOf(file, copied, to);
  }

  #pattern({ node, elements }: Pattern): string {
    const isArray = ts.isArrayBindingPattern(node);
    const texts = elements.map((element) => {
      if (element === undefined) return '';
      const { node, target, initialiser, computedKey } = element;
      const value = this.print(target) + (initialiser ? ` = ${this.#copy(initialiser)}` : '');
      if (node.dotDotDotToken) return `...${value}`;
      if (isArray) return value;
      return `${computedKey ? this.#copy(computedKey) : (node.propertyName ?? node.name).getText()}: ${value}`;
    });
    return isArray ? `[${texts.join(', ')}]` : `{ ${texts.join(', ')} }`;
  }

  #imported({ source, name, interoperates }: ImportedValue): string {
    const loaded = source.kind === 'import' ? `(await ${this.print(source)})` : this.print(source);
    if (source.kind === 'require' && interoperates) {
      if (name === 'default')
        return `((loaded) => (loaded?.__esModule ? loaded.default : loaded))(${loaded})`;
      if (name === '*') return `$ss.namespaceOf(${loaded})`;
    }
    return name === '*' || name === '=' ? loaded : `${loaded}[${JSON.stringify(name)}]`;
  }

  #catch({ checks, variable, binding, block }: CatchCopy): string {
    const name = variable ? strictName(variable.text) : '$ss_caught';
    const check = checks === 'signals' ? `$ss.pass(${name});` : checkOfCaught(name);
    const bind = binding ? `let ${this.#copy(binding)} = ${name};` : '';
    return `catch (${name}) { ${check} ${bind} ${this.#copy(block)} }`;
  }

  #jsx({ lowered, operands }: JsxCopy): string {
    const texts = lowered.operands.map((operand, index) => {
      const text = this.print(operands[index]);
      if (operand.kind === 'expression') return `${operand.isSpread ? '...' : ''}(${text})`;
      return operands[index].kind === 'refusal' ? `(${text})` : text;
    });
    return `(${String.raw({ raw: lowered.pieces }, ...texts)})`;
  }
}
