// Generates tasks. A body is a shuffled list of steps on a number `v`, each with the tags that make it valid.
import {
  absorb,
  block,
  fileCount,
  type ParameterKind,
  type Program,
  type ResultKind,
  type Step,
  type Task,
} from './model.js';

interface Parameter extends Step {
  readonly kind: ParameterKind;
  readonly name: string;
}

const parameterTypes: Record<ParameterKind, string> = {
  number: 'number',
  box: 'Box',
  account: 'Account',
  view: 'Float64Array',
  outView: 'Float64Array',
  file: 'string',
  folder: 'string',
  callback: '(n: number) => number',
};

const resultTypes: Record<ResultKind, string> = {
  number: 'number',
  void: 'void',
  record: '{ ok: boolean; value: number }',
  box: 'Box',
  list: 'number[]',
};

function parameter({ random, features }: Program, name: string, isAsync: boolean): Parameter {
  const make = (kind: ParameterKind, code: string, tag?: string) => ({
    kind,
    name,
    code,
    tag: tag && `${tag} ${name}`,
  });
  // Memory needs no tag: the compiler infers it.
  const memory = (kind: ParameterKind, tag: string, ...codes: string[]) =>
    make(kind, random.pick(codes), random.chance(0.7) ? tag : undefined);
  const file = (code: string, tag: string) => make('file', code, random.chance(0.85) ? tag : undefined);
  const read = isAsync ? `await fs.promises.readFile(${name}, 'utf8')` : `readFileSync(${name}, 'utf8')`;
  const write = isAsync ? 'await fs.promises.writeFile' : 'writeFileSync';

  return random.choose(
    [6, () => make('number', absorb(name))],
    [random.chance(0.3) && 1, () => make('callback', absorb(`${name}(v)`))],
    [
      features.boxes && 4,
      () => memory('box', '@in', absorb(`${name}.n + ${name}.items.length`), absorb(`${name}.next?.n ?? 0`)),
    ],
    [
      features.boxes && 4,
      () =>
        memory(
          'box',
          '@inout',
          `${name}.n = mix(${name}.n, v);`,
          `${name}.items.push(v);`,
          absorb(`${name}.items.shift() ?? 0`),
          `${name}.next = { n: v, items: [] };`,
          `delete ${name}.next;`,
        ),
    ],
    [features.accounts && 2, () => memory('account', '@in', absorb(`${name}.balance`))],
    [features.accounts && 2, () => memory('account', '@inout', `${name}.add(v);`)],
    [features.arrays && 4, () => memory('view', '@in', `for (const x of ${name}) ${absorb('x')}`)],
    [
      features.arrays && 4,
      () =>
        memory(
          'view',
          '@inout',
          `for (let i = 0; i < ${name}.length; i++) ${name}[i] = mix(${name}[i], v + i);`,
          `${name}.reverse();`,
          `${name}[0] = v;`,
        ),
    ],
    [features.files && 4, () => file(absorb(`digest(${read})`), '@in')],
    [
      features.files && 1,
      () => file(absorb(`fs.existsSync(${name}) ? fs.statSync(${name}).size : 0`), '@in'),
    ],
    [
      features.files && 4,
      () => file(`${random.pick(['', '', 'if (v % 2 === 0) '])}${write}(${name}, \`w\${v}\`);`, '@out'),
    ],
    [features.files && 1, () => file(`fs.appendFileSync(${name}, \`a\${v}\`);`, '@inout')],
    [features.files && 1, () => file(`${write}(${name}, \`u\${mix(v, digest(${read}))}\`);`, '@inout')],
    [
      features.files && 1,
      () => make('folder', `writeFileSync(\`\${${name}}/e\${v % 4}\`, \`e\${v}\`);`, '@out {dir}'),
    ],
  );
}

/** A step that touches something other than the parameters. */
export function effect({ random, features, folder, tasks }: Program, name: string): Step {
  const callees = tasks.filter((task) => task.isPure && !task.isAsync);
  const fixedPath = `'${folder}/f${random.between(0, fileCount - 1)}'`;
  const computedPath = `\`${folder}/f\${n % ${fileCount}}\``;
  const path = random.pick([fixedPath, computedPath]);
  const declared = (direction: string) => (random.chance(0.5) ? `${direction} {file} ${path}` : undefined);

  return random.choose<Step>(
    [4, () => ({ code: `console.log('${name}', v);` })],
    [1, () => ({ code: `console.error('${name} warns', v);` })],
    [1, () => ({ code: 'process.stdout.write(`${v};`);' })],
    [callees.length > 0 && 1, () => ({ code: absorb(`${random.pick(callees).name}(v)`) })],
    [features.outer && 4, () => ({ code: absorb(random.pick(['setting', 'counter', 'ledger.length'])) })],
    [features.outer && 1, () => ({ code: 'counter = mix(counter, v);', tag: '@inout counter' })],
    [features.outer && 1, () => ({ code: 'ledger.push(v);', tag: '@inout ledger' })],
    [features.outer && 2, () => ({ code: absorb('remembered(v % 8)'), tag: '@local memo' })],
    [
      features.files && 1,
      () => ({ code: absorb(`digest(readFileSync(${path}, 'utf8'))`), tag: declared('@in') }),
    ],
    [features.files && 1, () => ({ code: `writeFileSync(${path}, \`x\${v}\`);`, tag: declared('@out') })],
    [features.files && 1, () => ({ code: absorb(`fs.readdirSync('${folder}/d').length`) })],
    [
      features.throws && 5,
      () => ({
        code: `if (v % ${random.between(3, 9)} === 0) throw ${random.pick(['new Failure(v)', 'new RangeError(`range ${v}`)', 'v', '{ v }'])};`,
      }),
    ],
  );
}

/** Two steps may name one path. Read by one and written by the other, it is `@inout`. */
export function mergeTags(steps: readonly (Step | Parameter)[]): string[] {
  const directions = new Map<string, string>();
  const hidesFiles = steps.some((step) => step.hidesFiles);
  const namesFile = (step: Step | Parameter) =>
    ('kind' in step && step.kind === 'file') || /\{(file|dir)\}/.test(step.tag ?? '');
  const kept = steps.filter((step) => !(hidesFiles && namesFile(step)));
  for (const tag of kept.flatMap(({ tag, tags = [] }) => tag ?? tags)) {
    const direction = tag.slice(0, tag.indexOf(' '));
    const target = tag.slice(direction.length);
    directions.set(target, (directions.get(target) ?? direction) === direction ? direction : '@inout');
  }
  return [...directions].map(([target, direction]) => direction + target);
}

export function comment({ random }: Program, tags: readonly string[]): string {
  return random.pick([
    `/** ${tags.join(' ')} */`,
    `/**\n${tags.map((tag) => ` * ${tag}\n`).join('')} */`,
    tags.map((tag) => `// ${tag}`).join('\n'),
  ]);
}

function returnStatement(
  { random }: Program,
  result: ResultKind,
  parameters: readonly Parameter[],
): string[] {
  if (result === 'void') return [];
  const boxes = parameters.filter(({ kind }) => kind === 'box').map(({ name }) => name);
  const values = {
    number: ['v'],
    record: ['{ ok: v % 3 > 0, value: v }'],
    list: ['[v, n]'],
    box: ['{ n: v, items: [n] }', ...boxes, ...boxes.map((box) => `{ n: v, items: [], next: ${box} }`)],
  };
  return [`return ${random.pick(values[result])};`];
}

/** The first task of a program is synchronous and returns a number, so that every place has one to call. */
export function generateTask(program: Program): Task {
  const { random, features, tasks, topics } = program;
  const name = program.freshName('task');
  const isFirst = tasks.length === 0;
  const hasTopic = topics.length > 0;
  const isPure = !hasTopic && random.chance(isFirst ? 0.4 : 0.1);
  const isAsync = !isFirst && features.async && (hasTopic || random.chance(0.6));
  const isMethod = !isPure && features.accounts && random.chance(0.4);
  const results: ResultKind[] = [
    'number',
    'number',
    'void',
    'record',
    'list',
    features.boxes ? 'box' : 'number',
  ];
  const result = isFirst || isPure ? 'number' : random.pick(results);

  const parameters = isPure
    ? []
    : random.repeat(0, hasTopic ? 1 : 3, (i) => parameter(program, `p${i}`, isAsync));
  const steps: Step[] = [...parameters, { code: 'delay(v);' }];
  if (!isPure) steps.push(...random.repeat(0, hasTopic ? 2 : 3, () => effect(program, name)));
  for (const topic of topics) {
    const task = { isAsync, declaresFiles: random.chance(0.6) };
    steps.push(...random.repeat(isFirst ? 0 : 1, isFirst ? 1 : 2, () => topic.step?.(task) ?? []).flat());
  }
  if (isAsync)
    steps.push({
      code: random.pick(['await null;', 'await new Promise((resolve) => setImmediate(resolve));']),
    });
  if (isMethod) {
    const changes = { code: 'this.#balance = mix(this.#balance, v);', tag: '@inout this' };
    const reads = { code: absorb('this.#balance'), tag: '@in this' };
    steps.push(random.pick([changes, reads, { code: 'this.add(v);' }]));
  }

  const ordered = random.shuffle(steps);
  if (!isPure && features.arrays && random.chance(0.4)) {
    // It comes first, since an `@out` array must be filled even by a call that throws.
    const code = 'for (let i = 0; i < target.length; i++) target[i] = mix(v, i);';
    const target: Parameter = { kind: 'outView', name: 'target', code, tag: '@out target' };
    parameters.push(target);
    ordered.unshift(target);
  }

  const list = ['n: number', ...parameters.map(({ name, kind }) => `${name}: ${parameterTypes[kind]}`)];
  const signature = `(${list.join(', ')}): ${isAsync ? `Promise<${resultTypes[result]}>` : resultTypes[result]}`;
  const body = block([
    `let v = mix(n, ${random.between(1, 99)});`,
    ...ordered.map(({ code }) => code),
    ...returnStatement(program, result, parameters),
  ]);
  const prefix = isAsync ? 'async ' : '';
  const declaration = random.choose(
    [isMethod && 1, () => `${prefix}${name}${signature} ${body}`],
    [!isMethod && 3, () => `${prefix}function ${name}${signature} ${body}`],
    [!isMethod && 1, () => `const ${name} = ${prefix}${signature} => ${body};`],
  );
  const source = `${comment(program, ['@task', ...mergeTags(ordered)])}\n${declaration}`;
  return { name, parameters: parameters.map(({ kind }) => kind), result, isMethod, isAsync, isPure, source };
}
