import fs from 'node:fs';
import test from 'ava';
import { ES_PACKAGE, Workspace } from '../workspace.js';

/** Each task has a variable, a class and a call of its own, and each call is a resume point. */
function program(tasks: number): string {
  const numbers = Array.from({ length: tasks }, (_, n) => 100 + n);
  const declarations = numbers.map(
    (n) => `let offset${n} = 0;
offset${n} += ${n};
class Adder${n} { add(x: number) { return x + offset${n}; } }
/** @task */
function task${n}(adder: Adder${n}, x: number) { return adder.add(x); }`,
  );
  const calls = numbers.map(
    (n) => `${n % 50 === 1 ? '// @barrier\n' : ''}console.log(task${n}(new Adder${n}(), ${n}));`,
  );
  return [...declarations, ...calls, ''].join('\n');
}

test('ten times the tasks give about ten times the code, and each point sends the variables after it', async (t) => {
  const space = new Workspace(t, { ...ES_PACKAGE, 'few.ts': program(10), 'many.ts': program(100) });
  const sizeOf = async (name: string): Promise<number> => {
    t.is((await space.cli('build', `${name}.ts`, '--out-dir', name)).stderr, '');
    const code = space.list(name).filter((file) => file.endsWith('js'));
    return code.reduce((size, file) => size + fs.statSync(space.path(`${name}/${file}`)).size, 0);
  };
  const ratio = (await sizeOf('many')) / (await sizeOf('few'));
  t.true(ratio < 11, `${ratio} times`);

  Object.assign(space.env, { SUPERSCALAR_INLINE: 'never', SUPERSCALAR_EVENTS: space.path('events') });
  const { stdout } = await space.node(['many/many.js']);
  t.is(stdout, Array.from({ length: 100 }, (_, n) => `${2 * (100 + n)}\n`).join(''));
  // After each barrier the scout resumes at a later point, with fewer variables.
  const calls = space.read('events').trim().split('\n');
  const inPlace = calls
    .map((line) => JSON.parse(line) as { where: string })
    .filter(({ where }) => where !== 'worker');
  t.is(calls.length, 100);
  t.true(inPlace.length <= 3, JSON.stringify(inPlace));
});
