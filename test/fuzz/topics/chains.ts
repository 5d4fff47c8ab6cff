// Several chains of awaits run at once. Their order is fixed sequentially, since a program waits only for microtasks
// and for one first-in, first-out queue: that of `setImmediate`, or that of the timers of 1 ms.
import { absorb, block, type Program, type Step, type Topic } from '../model.js';
import { comment, effect, mergeTags } from '../tasks.js';

export function chains(program: Program): Topic {
  const { random } = program;
  const turn = `await new Promise((resolve) => ${random.pick(['setImmediate(resolve)', 'setImmediate(resolve)', 'setTimeout(resolve, 1)'])});`;
  const pause = () => random.pick([turn, turn, 'await null;']);
  const pauses = (count: string) => `for (let left = ${count}; left > 0; left--) ${pause()}`;
  const name = program.freshName('chain');

  const steps = random.shuffle<Step>([
    { code: 'delay(v);' },
    { code: pauses('v % 3') },
    ...random.repeat(0, 3, () =>
      random.choose<Step>(
        [2, () => ({ code: pause() })],
        [4, () => effect(program, name)],
        [
          program.topics.length > 0 && 4,
          () => random.pick(program.topics).step!({ isAsync: false, declaresFiles: false }),
        ],
        [2, () => ({ code: `for (let left = 3; left > 0 && !shared.stop; left--, v++) ${turn}` })],
        [1, () => ({ code: 'shared.log.push(v);', tag: '@inout shared' })],
        [1, () => ({ code: absorb('shared.log.length') })],
        [2, () => ({ code: 'if (v % 3 === 0) throw new Failure(v);' })],
      ),
    ),
  ]);
  const body = block([
    `let v = mix(n, ${random.between(1, 99)});`,
    ...steps.map(({ code }) => code),
    'return v;',
  ]);
  const task = `${comment(program, ['@task', ...mergeTags(steps)])}\nasync function ${name}(n: number): Promise<number> ${body}`;

  function part(): string {
    const items = `[${random.repeat(2, 4, () => random.between(0, 30)).join(', ')}]`;
    const show = (promise: string) =>
      `console.log(await ${promise}.catch(${random.pick(['describe', 'describe', '() => -1'])}));`;
    // Every call has a handler from the start, and has ended before the next part begins.
    const started = (...during: string[]) => [
      `const calls = ${items}.map((n) => ${name}(n));`,
      'const ended = Promise.allSettled(calls);',
      ...during,
      `console.log((await ended).map((end) => (end.status === 'fulfilled' ? end.value : describe(end.reason))));`,
    ];
    const lane = `while (jobs.length > 0) try { console.log(lane, await ${name}(jobs.shift()!)); } catch (error) { console.log(lane, describe(error)); }`;
    const timeOut = `const limit = (async () => { ${pauses(`${random.between(1, 2)}`)} return 'timed out'; })();`;
    return block(
      random.choose(
        [3, () => started(show(`Promise.${random.pick(['all', 'race'])}(calls)`))],
        [1, () => started('console.log(await Promise.any(calls).catch(() => -1));')],
        [
          2,
          () =>
            started(`for (const call of calls) call.then((v) => console.log('settled', v), () => steps++);`),
        ],
        [2, () => ['shared.stop = false;', ...started(pause(), 'shared.stop = true;')]],
        [
          2,
          () =>
            started(
              timeOut,
              show('Promise.all(calls.map((call) => Promise.race([call, limit])))'),
              'await limit;',
            ),
        ],
        [1, () => started(`for (const call of calls.toReversed()) ${show('call')}`)],
        [
          1,
          () =>
            started(
              `for (const n of [1, 2, 3]) { console.log('meanwhile', shared.log.push(n)); ${pause()} }`,
            ),
        ],
        [3, () => [`const jobs = ${items};`, `await Promise.all([0, 1].map(async (lane) => { ${lane} }));`]],
      ),
    );
  }

  return {
    declarations: ['const shared = { stop: false, log: [] as number[] };', task],
    parts: random.repeat(1, 2, part),
    closing: ['console.log(shared);'],
  };
}
