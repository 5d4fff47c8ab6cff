// Recursive tasks, tasks that call them, and lists that grow from the results.
import { absorb, block, type Program, type Step, type Topic } from '../model.js';
import { comment, effect, mergeTags } from '../tasks.js';

export const firstNestingSeed = 8_000_000;

export function nesting(program: Program): Topic {
  const { random, features } = program;
  const [leaf, tree, outer, links] = ['leaf', 'tree', 'outer', 'links'].map((name) =>
    program.freshName(name),
  );
  const task = (head: string, steps: readonly Step[], result = 'v'): string => {
    const body = block([
      `let v = mix(n, ${random.between(1, 99)});`,
      ...steps.map(({ code }) => code),
      `return ${result};`,
    ]);
    return `${comment(program, ['@task', ...mergeTags(steps)])}\nfunction ${head} ${body}`;
  };
  const effects = (name: string): Step[] => random.repeat(0, 2, () => effect(program, name));
  const [leafSteps, before, after] = [effects(leaf), effects(tree), effects(tree)];
  const fails = features.throws ? [{ code: 'if (v % 13 === 0) throw new Failure(v);' }] : [];
  const callsLeaf = random.chance(0.4);

  const down = (n: string): string => `${tree}(${n}, depth - 1, board)`;
  const moves = (...body: string[]): string =>
    `for (let move = 0; move < 1 + (n % 3); move++) ${block(body)}`;
  const recursion = (): string =>
    random.pick([
      absorb(`${down('n + 1')} + ${down('2 * n')}`),
      absorb(`${down('v')} + ${down('v + 1')}`),
      absorb(down(down('n + 2'))),
      absorb(`[1, 2, 3].map((move) => ${down('n + move')}).reduce(mix)`),
      moves(absorb(down('n + move'))),
      moves('board.push(move);', absorb(down('n + move')), 'board.pop();'),
      moves('board.push(move);', absorb(down('n + move')), 'if (v % 4) board.pop();'),
      moves(`if (${down('n + move')} % 4 === 0) break;`),
      `// @speculate\n${moves(`if (${down('n + move')} % 4 === 0) return move;`)}`,
      moves(`try { ${absorb(down('n + move'))} } catch (error) { console.log(describe(error)); }`),
      `if (${down('n + 3')} % 2) ${absorb(`${down('n + 4')} + ${down('n + 5')}`)}`,
    ]);
  const treeSteps: Step[] = [
    { code: 'delay(v);' },
    ...before,
    ...(random.chance(0.5) ? fails : []),
    { code: `if (depth <= 0 || n % ${random.between(4, 9)} === 3) return mix(v, board.length);` },
    ...(callsLeaf ? [{ code: absorb(`${leaf}(n)`) }] : []),
    { code: recursion() },
    ...after,
  ];
  // A task needs the tags of the tasks that it calls.
  const tagsOf = (steps: readonly Step[]): Step[] => steps.map((step) => ({ ...step, code: '' }));
  const outerSteps: Step[] = [
    ...tagsOf([...leafSteps, ...treeSteps]),
    {
      code: `for (let i = 0; i < 5; i++) ${absorb(random.pick([`${leaf}(n + i)`, `${tree}(n + i, 2, [])`]))}`,
    },
    ...effects(outer),
  ];

  function workList(): string {
    const take = random.pick(['shift', 'pop']);
    const add = random.pick([
      `for (const next of ${links}(n)) if (!seen.has(next)) { seen.add(next); list.push(next); }`,
      `const found = ${links}(n).filter((next) => !seen.has(next));\nfound.forEach((next) => seen.add(next));\nlist.push(...found);`,
      `const found = ${links}(n);\nif (found[0] % 5 === 0) continue;\nlist.push(...found.filter((next) => next > n + 6));`,
    ]);
    const round = [add, ...random.repeat(0, 1, () => 'console.log(n, list.length);')];
    const loop = random.pick([
      `while (list.length > 0) ${block([`const n = list.${take}()!;`, ...round])}`,
      `for (let i = 0; i < list.length; i++) ${block(['const n = list[i];', ...round])}`,
      `for (const n of list) ${block(round)}`,
    ]);
    return block(['const list = [0, 1], seen = new Set(list);', loop, 'console.log(list.join(), seen);']);
  }
  const seed = (): number => random.between(0, 30);
  const part = (): string =>
    random.pick([
      () => `console.log(${tree}(${seed()}, 4, board));`,
      () => `console.log(${tree}(${seed()}, 3, []), ${tree}(${seed()}, 3, board));`,
      () => `for (let i = 0; i < 2; i++) total = ${tree}(total + i, 3, board);`,
      () => `console.log(${outer}(${seed()})${random.pick(['', `, ${outer}(${seed()})`])});`,
      workList,
    ])();
  const guarded = (code: string): string => `try { ${code} } catch (error) { console.log(describe(error)); }`;

  return {
    declarations: [
      'const board: number[] = [];',
      task(`${leaf}(n: number): number`, [{ code: 'delay(v);' }, ...leafSteps, ...fails]),
      task(`${tree}(n: number, depth: number, board: number[]): number`, [
        ...tagsOf(callsLeaf ? leafSteps : []),
        ...treeSteps,
      ]),
      task(`${outer}(n: number): number`, outerSteps),
      task(
        `${links}(n: number): number[]`,
        [{ code: 'delay(v);' }, ...effects(links)],
        '[v % 20, (7 * v) % 20, n >> 1]',
      ),
    ],
    parts: random.repeat(2, 3, () => guarded(part())),
    closing: ['console.log(board.join());'],
  };
}
