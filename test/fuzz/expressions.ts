// Generates the expressions of a main program. Every number is whole and not negative.
import { arrayLength, fileCount, type ParameterKind, type Program, type Scope, type Task } from './model.js';

/** A number that is at hand: mostly a local variable, sometimes state that tasks or results change. */
export function atom(program: Program, scope: Scope): string {
  const { random, features } = program;
  return random.choose(
    [scope.numbers.length > 0 && 24, () => random.pick(scope.numbers)],
    [6, () => String(random.between(0, 20))],
    [2, () => random.pick(['total', 'best', 'results.length', 'steps'])],
    [2, () => random.pick(['nextTicket()', 'steps++', '(queue.shift() ?? 0)'])],
    [features.boxes && 1, () => `${box(program, scope)}.n`],
    [features.accounts && 1, () => `${account(program, scope)}.balance`],
    [features.arrays && 1, () => `${random.pick(['front', 'back'])}[${index(program, scope, arrayLength)}]`],
    [features.outer && 1, () => random.pick(['counter', 'setting'])],
  );
}

export function index({ random }: Program, scope: Scope, length: number): string {
  if (scope.numbers.length === 0 || random.chance(0.3)) return String(random.between(0, length - 1));
  return `${random.pick(scope.numbers)} % ${length}`;
}

export function box(program: Program, scope: Scope): string {
  return `boxes[${index(program, scope, 4)}]`;
}

export function account(program: Program, scope: Scope): string {
  return `accounts[${index(program, scope, 3)}]`;
}

export function path(program: Program, scope: Scope): string {
  const { random, folder } = program;
  const spelling = random.pick([folder, folder, folder, `./${folder}`, `${folder}/d/..`]);
  return `\`${spelling}/f\${${index(program, scope, fileCount)}}\``;
}

function view(program: Program, scope: Scope, array: string): string {
  const { random } = program;
  const start = random.between(0, arrayLength - 1);
  const quarter = index(program, scope, 4);
  return random.pick([
    array,
    `${array}.subarray(${start}, ${start + random.between(1, 5)})`,
    `${array}.subarray(3 * (${quarter}), 3 * (${quarter}) + ${random.pick([3, 3, 4])})`,
  ]);
}

export function condition(program: Program, scope: Scope): string {
  const { random } = program;
  return random.choose(
    [3, () => `${atom(program, scope)} % ${random.between(2, 4)} === 0`],
    [1, () => `${atom(program, scope)} > ${atom(program, scope)}`],
  );
}

export function number(program: Program, scope: Scope): string {
  const { random, helpers } = program;
  const inner = { ...scope, depth: scope.depth + 1 };
  const nests = scope.depth < 4;
  return random.choose(
    [12, () => atom(program, scope)],
    [4, () => `(${atom(program, scope)} + ${atom(program, scope)})`],
    [
      nests && 1,
      () => `(${condition(program, scope)} ? ${number(program, inner)} : ${number(program, inner)})`,
    ],
    [nests && 2, () => numericCall(program, inner)],
    [nests && helpers.length > 0 && 1, () => `${random.pick(helpers)}(${atom(program, scope)})`],
  );
}

export function callableTasks({ tasks }: Program, scope: Scope): Task[] {
  return tasks.filter(({ isAsync }) => scope.canAwait || !isAsync);
}

export function call(program: Program, scope: Scope, task: Task): string {
  const { random, folder } = program;
  // An `@out` array may not be read, so the other views of its call come from the other buffer.
  const [written, other] = random.shuffle(['front', 'back']);
  const viewed = task.parameters.includes('outView') ? [other] : [written, other];
  const makers: Record<ParameterKind, () => string> = {
    number: () => number(program, scope),
    box: () => (random.chance(0.85) ? box(program, scope) : `{ n: ${atom(program, scope)}, items: [] }`),
    account: () => account(program, scope),
    view: () => view(program, scope, random.pick(viewed)),
    outView: () => view(program, scope, written),
    file: () => path(program, scope),
    folder: () => `'${folder}/d'`,
    callback: () => `(x) => x + ${random.pick([...scope.numbers, '1'])}`,
  };
  const args = [makers.number(), ...task.parameters.map((kind) => makers[kind]())];
  const text = `${task.isMethod ? `${account(program, scope)}.` : ''}${task.name}(${args.join(', ')})`;
  return task.isAsync ? `(await ${text})` : text;
}

/** A task call, and whatever takes a number from its result. */
export function numericCall(program: Program, scope: Scope): string {
  const task = program.random.pick(callableTasks(program, scope).filter(({ result }) => result !== 'void'));
  const suffixes = { number: '', void: '', record: '.value', box: '.n', list: '[0]' };
  return call(program, scope, task) + suffixes[task.result];
}
