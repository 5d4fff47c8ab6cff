// While `$ss_at` is set, a slice seeks that resume point: it passes over the statements and tests before it.
import type {
  BlockScope,
  Invalidation,
  Iteration,
  PointPlan,
  SimpleStatement,
  Slice,
  SliceBlock,
  SliceFor,
  SliceForEach,
  SliceIf,
  SliceStatement,
  SliceStep,
  SliceSwitch,
  SliceTry,
} from '../../plan/slices/types.js';
import { ts } from '../../typescript.js';
import type { Printer } from './printer.js';
import { printHoisted, printOperands } from './slice-values.js';

/** Where the locals start in `$ss_state`: after `this`, and each loop's source and count. */
export function firstLocalOf({ iterations }: PointPlan): number {
  return 1 + 2 * iterations.length;
}

export function printSlice(slice: Slice, printer: Printer, points: readonly PointPlan[] = []): string {
  const hoisted = new Set([
    ...slice.variables.map(printer.names.of),
    ...slice.temporaries.map(printer.print),
  ]);
  const body = new SlicePrinter(printer, points).contents(slice.block);
  return `{\n${hoisted.size > 0 ? `var ${[...hoisted].join(', ')};\n` : ''}${body}\n}`;
}

function lines(texts: readonly (string | false)[]): string {
  return texts.filter(Boolean).join('\n');
}

function labelsOf({ labels }: { labels: readonly ts.Identifier[] }): string {
  return labels.map(({ text }) => `${text}: `).join('');
}

function unlessSeeking({ seeks }: { seeks: boolean }, whenSeeking: string, text: string): string {
  return seeks ? `$ss_at ? ${whenSeeking} : (${text})` : text;
}

/** What the scout iterates over when it starts inside the loop. */
function resumed({ loop, method, depth }: Iteration): string {
  const slot = 1 + 2 * depth;
  const source = `$ss.read($ss_state[${slot}])${method ? `.${method}()` : ''}`;
  const awaits = ts.isForOfStatement(loop) && loop.awaitModifier;
  return `$ss.${awaits ? 'resumeAwaiting' : 'resume'}(() => ${ts.isForInStatement(loop) ? `Object.keys(${source})` : source}, $ss_state[${slot + 1}])`;
}

class SlicePrinter {
  readonly #printer: Printer;
  readonly #points: ReadonlyMap<number | undefined, PointPlan>;

  constructor(printer: Printer, points: readonly PointPlan[]) {
    this.#printer = printer;
    this.#points = new Map(points.map((point) => [point.id, point]));
  }

  contents({ steps, scope }: SliceBlock): string {
    return lines([this.#scope(scope), ...steps.map((step) => this.#step(step))]);
  }

  #block(block: SliceBlock): string {
    return `{\n${this.contents(block)}\n}`;
  }

  #unknown(variables: readonly ts.Symbol[]): string {
    return variables.map((symbol) => `let ${this.#printer.names.of(symbol)} = $ss.unknown;`).join(' ');
  }

  #scope({ variables, classes, definitions }: BlockScope): string {
    return lines([
      this.#unknown(variables),
      ...classes.map(({ name }) => `let ${name!.text} = $ss.unknown;`),
      this.#printer.localDefinitions(definitions),
    ]);
  }

  #step({ isBarrier, point, lastPoint, recheck, statement }: SliceStep): string {
    const canSeek = lastPoint !== undefined;
    const text = lines([
      isBarrier && `${canSeek ? 'if (!$ss_at) ' : ''}$ss.stop();`,
      point !== undefined &&
        `if ($ss_at === ${point}) { $ss_at = 0; ${this.#restore(this.#points.get(point)!)} }`,
      recheck !== undefined && `$ss.recheck(${recheck});`,
      this.#statement(statement),
    ]);
    return canSeek && text ? `if ($ss_at <= ${lastPoint}) {\n${text}\n}` : text;
  }

  #restore(point: PointPlan): string {
    return point.locals
      .map(
        (symbol, index) => `${this.#printer.names.of(symbol)} = $ss_state[${firstLocalOf(point) + index}];`,
      )
      .join(' ');
  }

  #statement(statement: SliceStatement): string {
    const { print } = this.#printer;
    switch (statement.kind) {
      case 'nothing':
        return '';
      case 'throw':
        return 'throw $ss.unknown;';
      case 'stop':
        return '$ss.stop();';
      case 'list':
        return statement.statements.map((each) => this.#statement(each)).join('\n');
      case 'simple':
        return [...this.#calls(statement), this.#statement(statement.rest)].join('\n');
      case 'yield':
        return `$ss.yieldToMain(); ${this.#invalidate(statement.invalidations)}`;
      case 'jump':
        return `${statement.node.getText().replace(/;$/, '')};`;
      case 'return': {
        const { value } = statement;
        if (value === undefined) return 'return;';
        const isWord = value.kind === 'temporary' || value.kind === 'unknown';
        return isWord ? `return ${print(value)};` : `return (${print(value)});`;
      }
      case 'assign': {
        const assignment = `${print(statement.target)} = ${print(statement.value)}`;
        return statement.target.kind === 'pattern' ? `(${assignment});` : `${assignment};`;
      }
      case 'evaluate':
        return `(${print(statement.value)});`;
      // TypeScript puts the fields' assignments after a `super()` that it can find.
      case 'super':
        return `${print(statement.value)};`;
      case 'deferred': {
        const targets = statement.assigned.map(print).join(', ');
        const operands = printOperands(statement.operands, print).join(', ');
        return `[${targets}] = $ss.deriveAll(${statement.assigned.length}, (${operands}) => { ${this.#statement(statement.statement)} return [${targets}]; }, ${operands});`;
      }
      case 'attempt':
        return `try { ${this.#statement(statement.statement)} } catch ($ss_error) { $ss.missed($ss_error); ${this.#invalidate(statement.invalidations)} ${statement.returns ? 'return $ss.unknown;' : ''} }`;
      case 'work-list':
        return `{ const $ss_list = $ss.workList(${statement.isStack}); try { ${this.#statement(statement.loop)} $ss_list.finish(); } finally { $ss_list.close(); } }`;
      case 'postponed': {
        const kept = printOperands(statement.kept, print);
        // The loop is for a `continue`.
        const tail = `(${kept.join(', ')}) => { do {\n${lines(statement.steps.map((step) => this.#step(step)))}\n} while (false); }`;
        return `$ss_list.postpone(${[tail, ...kept].join(', ')});`;
      }
      case 'block':
        return this.#block(statement);
      case 'labelled':
        return labelsOf(statement) + this.#block(statement.body);
      case 'if':
        return this.#if(statement);
      case 'switch':
        return this.#switch(statement);
      case 'try':
        return this.#try(statement);
      case 'do':
        return `${labelsOf(statement)}do ${this.#block(statement.body)} while (${print(statement.test)});`;
      case 'while':
        return `${labelsOf(statement)}while (${unlessSeeking(statement, 'true', print(statement.test))}) ${this.#block(statement.body)}`;
      case 'for':
        return this.#for(statement);
      case 'each':
        return this.#forEach(statement);
    }
  }

  #calls({ calls }: SimpleStatement): string[] {
    return calls.map((call) => `${printHoisted(call, this.#printer.print)};`);
  }

  #invalidate(invalidations: readonly Invalidation[]): string {
    const { print } = this.#printer;
    const statements = invalidations.map((what) => {
      if (what.kind === 'file') return `$ss.invalidateFile(() => ${print(what.path)});`;
      const name = what.kind === 'this' ? 'this' : print(what.name);
      const call = `$ss.invalidate(${name}, ${JSON.stringify(what.keys)})`;
      return what.kind === 'variable'
        ? `${name} = ${what.keys.length === 0 ? '$ss.unknown' : call};`
        : `${call};`;
    });
    return [...new Set(statements)].join(' ');
  }

  #if(branch: SliceIf): string {
    const { skip, first, second } = branch;
    const test = unlessSeeking(
      branch,
      `$ss_at <= ${branch.lastPointOfFirst}`,
      this.#printer.print(branch.test),
    );
    const ways = `${this.#block(first)} else ${this.#block(second)}`;
    if (skip === undefined) return `if (${test}) ${ways}`;
    const decision = this.#printer.print(skip.decision);
    const instead = `${skip.skipsCalls ? '$ss.gap();' : ''} ${this.#invalidate(skip.invalidations)} ${skip.jump ? this.#statement(skip.jump) : ''}`;
    return `if ((${decision} = (${test})) === undefined) { ${instead} } else if (${decision}) ${ways}`;
  }

  #switch(choice: SliceSwitch): string {
    const { print } = this.#printer;
    const cases = choice.clauses.map(({ lastPoint, label, steps }) => {
      const entry = lastPoint > 0 ? `case ($ss_at && $ss_at <= ${lastPoint} ? $ss : NaN): ` : '';
      const body = steps.map((step) => (step ? this.#step(step) : '')).join('\n');
      return `${entry}${label ? `case ${print(label)}:` : 'default:'}\n${body}`;
    });
    const subject = unlessSeeking(choice, '$ss', print(choice.subject));
    return `{ ${this.#scope(choice.scope)}\nswitch (${subject}) {\n${cases.join('\n')}\n} }`;
  }

  #try({ bit, block, handler, finalizer, isPlain }: SliceTry): string {
    const points = handler?.points ?? [];
    const seek =
      points.length > 0 ? `if (${JSON.stringify(points)}.includes($ss_at)) throw $ss.unknown; ` : '';
    const body = bit
      ? `$ss.enterTry(${bit}); try ${this.#block(block)} finally { $ss.leaveTry(${bit}); }`
      : this.#block(block);
    const stop = handler?.stops ? `${points.length > 0 ? 'if (!$ss_at) ' : ''}$ss.stop();` : '';
    const handle = handler
      ? `${handler.variables.map(({ text }) => `let ${text} = $ss.unknown;`).join(' ')} ${stop} ${this.#block(handler.block)}`
      : 'throw $ss_caught;';
    return `try { ${seek}${body} } catch ($ss_caught) { $ss.${isPlain ? 'pass' : 'halt'}($ss_caught); ${handle} } finally ${this.#block(finalizer)}`;
  }

  #for(loop: SliceFor): string {
    const { print, names } = this.#printer;
    const { variables, definitions } = loop.scope;
    const start = loop.start.map((each) => this.#calls(each).join(' ') + this.#statement(each.rest));
    const test = unlessSeeking(loop, 'true', loop.test ? print(loop.test) : 'true');
    // Closures see the variables of their own round, as they do in the program.
    const copies = variables.map((symbol, index) => [names.of(symbol), `$ss_first${index}`]);
    const own = copies.length > 0 ? `let ${copies.map((pair) => pair.join(' = ')).join(', ')}` : '';
    return `{ ${this.#unknown(variables)} ${this.#printer.localDefinitions(definitions)}
${loop.seeks ? 'if (!$ss_at) ' : ''}{ ${start.join('\n')} }
${copies.map(([name, copy]) => `const ${copy} = ${name};`).join(' ')}
${labelsOf(loop)}for (${own}; ${test}; ${loop.next ? print(loop.next) : ''}) ${this.#block(loop.body)} }`;
  }

  #forEach(each: SliceForEach): string {
    const { print } = this.#printer;
    const { iteration, target } = each;
    const { loop } = iteration;
    const source = ts.isForInStatement(loop)
      ? `Object.keys(${print(each.source)} ?? {})`
      : print(each.source);
    const bind = `(${print(target)} = ${target.kind === 'pattern' ? '$ss.read($ss_element)' : '$ss_element'});`;
    const awaits = ts.isForOfStatement(loop) && loop.awaitModifier ? 'await ' : '';
    const elements = unlessSeeking(each, resumed(iteration), source);
    const taken = unlessSeeking(each, `$ss_state[${2 + 2 * iteration.depth}] - 1`, '0');
    const followed = each.list
      ? `$ss_list.follow(${elements}, () => ${print(each.list)}, ${taken})`
      : elements;
    return `${labelsOf(each)}for ${awaits}(const $ss_element of (${followed})) {
${this.#unknown(each.variables)} ${each.seeks ? 'if (!$ss_at) ' : ''}${bind}
${this.#block(each.body)} }`;
  }
}
