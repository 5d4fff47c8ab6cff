// Generates the statements of a main program. Every loop has a bound that its body cannot change.
import {
  account,
  atom,
  box,
  call,
  callableTasks,
  condition,
  index,
  number,
  numericCall,
  path,
} from './expressions.js';
import { arrayLength, block, type Program, type Scope, withNumber } from './model.js';

const maxDepth = 3;
const maxRepeats = 8;

/** A run of statements, in which later ones use the results that earlier ones name. */
export function statements(program: Program, outer: Scope): string[] {
  const { random, topics } = program;
  let scope = { ...outer, depth: outer.depth + 1 };
  // A program with a topic has only one loop, which must therefore call the task that has most to do with it.
  const calls =
    topics.length > 0 && outer.repeats < maxRepeats
      ? [`console.log(${call(program, scope, callableTasks(program, scope).at(-1)!)});`]
      : [];
  const others = random.repeat(1, Math.max(2, 4 - outer.depth), (position) => {
    if (!random.chance(position === 0 ? 0.5 : 0.15)) return statement(program, scope);
    const name = program.freshName('r');
    const text = declaration(program, scope, name);
    scope = withNumber(scope, name);
    return text;
  });
  return calls.length > 0 && random.chance(0.5) ? [...others, ...calls] : [...calls, ...others];
}

function declaration(program: Program, scope: Scope, name: string): string {
  const task = program.random.pick(callableTasks(program, scope));
  if (task.result === 'list') return `const [${name}] = ${call(program, scope, task)};`;
  if (task.result !== 'record') return `const ${name} = ${numericCall(program, scope)};`;
  const exit = program.random.pick([...scope.exits, 'steps++;']);
  return `const { ok: ${name}ok, value: ${name} } = ${call(program, scope, task)};\nif (!${name}ok) ${exit}`;
}

function statement(program: Program, scope: Scope): string {
  const { random, features, topics } = program;
  const nests = scope.depth < maxDepth;
  const body = () => block(statements(program, scope));
  return random.choose(
    [10, () => useOfCall(program, scope)],
    [8, () => plainStatement(program, scope)],
    [features.files && 3, () => fileStatement(program, scope)],
    [
      topics.length > 0 && 10,
      () => random.pick(topics).statement?.(random.pick([...scope.numbers, 'total']), scope) ?? 'steps++;',
    ],
    [nests && scope.repeats <= maxRepeats && 3, () => loop(program, scope)],
    [
      nests && 2,
      () => `if (${condition(program, scope)}) ${body()}${random.chance(0.4) ? ` else ${body()}` : ''}`,
    ],
    [
      nests && 1,
      () =>
        `switch (${atom(program, scope)} % 3) ${block([`case 0: ${body()}`, `case 1: ${body()} break;`, 'default: steps++;'])}`,
    ],
    [nests && (features.throws ? 3 : 1), () => guarded(program, scope, statements(program, scope))],
    [scope.exits.length > 0 && 2, () => `if (${condition(program, scope)}) ${random.pick(scope.exits)}`],
    [
      features.throws && 1,
      () => `if (${condition(program, scope)}) throw new Failure(${atom(program, scope)});`,
    ],
    [random.chance(0.3) && 1, () => `// @barrier\nconsole.log('barrier', total);`],
  );
}

export function guarded(program: Program, scope: Scope, body: readonly string[]): string {
  const { random } = program;
  const inner = { ...scope, depth: maxDepth };
  const recovery = random.repeat(0, 1, () => useOfCall(program, inner));
  const handler = ` catch (error) ${block([`console.log('caught', describe(error), steps);`, ...recovery])}`;
  const cleanUp = ` finally ${block([plainStatement(program, inner)])}`;
  return `try ${block(body)}${random.pick([handler, handler, handler + cleanUp, cleanUp])}`;
}

function useOfCall(program: Program, scope: Scope): string {
  const { random } = program;
  const task = random.pick(callableTasks(program, scope));
  const value = () => numericCall(program, scope);
  return random.choose(
    [5, () => `${call(program, scope, task)};`],
    [task.result === 'box' && 8, () => `${box(program, scope)} = ${call(program, scope, task)};`],
    [2, () => `results.push(${value()});`],
    [2, () => `total += ${value()};`],
    [1, () => `fraction += ${value()} / 7;`],
    [1, () => `best = Math.max(best, ${value()});`],
    [1, () => `table.set(${atom(program, scope)}, ${value()});`],
    [1, () => `console.log(${call(program, scope, task)});`],
    [1, () => `if (${condition(program, scope)} ${random.pick(['&&', '||'])} ${value()} % 2 === 0) steps++;`],
  );
}

function plainStatement(program: Program, scope: Scope): string {
  const { random, features } = program;
  const value = () => number(program, scope);
  const someBox = () => box(program, scope);
  return random.choose(
    [4, () => `console.log('${program.freshName('at')}', ${value()});`],
    [1, () => `console.error('note', ${value()});`],
    [2, () => `total += ${value()} % 100;`],
    [1, () => `${random.pick(['results', 'queue'])}.push(${value()} % 100);`],
    [features.boxes && 2, () => `${someBox()}.n = ${value()} % 100;`],
    [features.boxes && 1, () => `${someBox()}.items.push(${value()});`],
    [features.boxes && 2, () => `${someBox()}${random.pick(['', '.next'])} = ${someBox()};`],
    [features.boxes && 1, () => `${someBox()}.items = ${someBox()}.items;`],
    [features.accounts && 2, () => `${account(program, scope)}.add(${value()});`],
    [features.arrays && 2, () => `front[${index(program, scope, arrayLength)}] = ${value()} % 100;`],
    [
      features.arrays && 2,
      () => random.pick(['[front, back] = [back, front];', 'back.set(front.subarray(2, 6));']),
    ],
    [features.outer && 3, () => `${random.pick(['setting', 'setting', 'counter'])} = ${value()} % 100;`],
  );
}

function fileStatement(program: Program, scope: Scope): string {
  const { random, features, folder } = program;
  const file = () => path(program, scope);
  return random.choose(
    [4, () => `writeFileSync(${file()}, \`m\${${number(program, scope)}}\`);`],
    [1, () => `fs.appendFileSync(${file()}, '+');`],
    [3, () => `console.log(readFileSync(${file()}, 'utf8'));`],
    [1, () => `total += fs.statSync(${file()}).size;`],
    [1, () => `console.log(fs.readdirSync('${folder}/d').join());`],
    [1, () => `fs.copyFileSync(${file()}, '${folder}/d/copy');`],
    [scope.canAwait && 2, () => `await fs.promises.writeFile(${file()}, 'promised');`],
    [features.throws && 1, () => `fs.renameSync(${file()}, ${file()});`],
    [features.throws && 1, () => `fs.rmSync(${file()}, { force: true });`],
  );
}

export function loop(program: Program, outer: Scope): string {
  const { random, tasks } = program;
  const i = program.freshName('i');
  const rounds = random.between(2, outer.repeats === 1 ? 6 : 3);
  const items = `[${random.repeat(rounds, rounds, () => random.between(0, 30)).join(', ')}]`;
  const returns = outer.exits.filter((exit) => !['break;', 'continue;'].includes(exit));
  const scope = {
    ...withNumber(outer, i),
    repeats: outer.repeats * rounds,
    exits: [...returns, 'continue;', 'break;'],
  };
  const callback = { ...scope, canAwait: false, exits: [] };
  const body = (...first: string[]) => block([...first, ...statements(program, scope)]);
  const mark = random.chance(0.25) ? '// @speculate\n' : '';
  const pure = tasks.filter(({ isPure, isAsync }) => isPure && !isAsync);
  const pureAsync = tasks.filter(({ isPure, isAsync }) => isPure && isAsync);

  return random.choose(
    [8, () => `${mark}for (let ${i} = 0; ${i} < ${rounds}; ${i}++) ${body()}`],
    [
      4,
      () =>
        `${mark}for (const ${i} of ${random.pick([items, items, `upTo(${rounds})`, `new Set(${items})`, `results.slice(0, ${rounds})`])}) ${body()}`,
    ],
    [1, () => `${mark}for (const ${i}key in ${items}) ${body(`const ${i} = Number(${i}key);`)}`],
    [2, () => `let ${i} = 0;\n${mark}while (${i}++ < ${rounds}) ${body()}`],
    [1, () => `let ${i} = 0;\n${mark}do ${body()} while (++${i} < ${rounds});`],
    [
      1,
      () => {
        const exits = [...scope.exits, `continue ${i}loop;`, `break ${i}loop;`];
        return `${i}loop: for (const ${i} of ${items}) ${block(statements(program, { ...scope, exits }))}`;
      },
    ],
    [
      2,
      () => {
        const exit = `if (${numericCall(program, scope)} % 5 === 0 || ${i} > ${rounds}) break;`;
        return `// @speculate\nfor (let ${i} = 0; ; ${i}++) ${body(exit)}`;
      },
    ],
    [
      1,
      () =>
        `let ${i} = 0;\n// @speculate\nwhile (${numericCall(program, scope)} % 5 > 0 && ${i}++ < ${rounds}) ${body()}`,
    ],
    [
      2,
      () => `${items}.forEach((${i}) => ${block(statements(program, { ...callback, exits: ['return;'] }))});`,
    ],
    [
      2,
      () =>
        `results.push(...${items}.${random.pick(['map', 'flatMap', 'filter'])}((${i}) => ${numericCall(program, callback)} % 7));`,
    ],
    [
      1,
      () => `console.log(Array.from({ length: ${rounds} }, (_, ${i}) => ${numericCall(program, callback)}));`,
    ],
    [1, () => `total += ${items}.reduce((sum, ${i}) => sum + ${numericCall(program, callback)}, 0);`],
    [
      1,
      () =>
        `console.log(${items}.${random.pick(['some', 'every', 'find'])}((${i}) => ${numericCall(program, callback)} % 3 > 0));`,
    ],
    [pure.length > 0 && 1, () => `console.log(${items}.map(${random.pick(pure).name}));`],
    // Only tasks without effects run in several chains of awaits, since the order between chains is free.
    [
      outer.canAwait && pureAsync.length > 0 && 6,
      () => `console.log(await Promise.all(${items}.map((${i}) => ${random.pick(pureAsync).name}(${i}))));`,
    ],
  );
}

/** Declares a function from a number to a number that calls tasks: plain, recursive, or a closure with state. */
export function helper(program: Program): string {
  const { random } = program;
  const name = program.freshName('helper');
  const scope: Scope = {
    numbers: ['x'],
    repeats: maxRepeats,
    depth: 1,
    canAwait: false,
    exits: ['return x % 50;'],
  };
  const value = () => numericCall(program, { ...scope, depth: maxDepth });
  const source = random.choose(
    [
      3,
      () =>
        `function ${name}(x: number): number ${block([...statements(program, scope), `return ${value()};`])}`,
    ],
    [1, () => `const ${name} = (x: number): number => ${value()};`],
    [
      1,
      () =>
        `function ${name}(x: number, depth = 2): number ${block([`if (depth === 0) return ${value()};`, `return mix(${name}(x + 1, depth - 1), ${name}(x + 5, depth - 1));`])}`,
    ],
    [
      1,
      () => `const ${name} = ((last: number) => (x: number): number => (last = mix(last, ${value()})))(1);`,
    ],
  );
  program.helpers.push(name);
  return source;
}
