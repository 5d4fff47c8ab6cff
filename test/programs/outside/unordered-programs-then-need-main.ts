// Each call does what only the main thread can, in a way that no source shows, after its programs have sent requests.
// needs: sh
import { exec, execFileSync, execSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { promisify } from 'node:util';

const NODE = process.execPath;

function needMain(): void {
  Reflect.get(performance, 'mark').call(performance, 'done');
}

/** @task @unordered @out target */
function save(url: string, target: string): unknown[] {
  writeFileSync(target, 'head\n');
  const printed = execSync(`"${NODE}" get.cjs ${url}/first >> ${target}; echo saved`, { encoding: 'utf8' });
  execFileSync(NODE, ['get.cjs', `${url}/second`], { stdio: ['ignore', 'inherit', 'ignore'] });
  const { status, stdout } = spawnSync(NODE, ['get.cjs', `${url}/third`, '3']);
  needMain();
  return [printed, status, `${stdout}`, readFileSync(target, 'utf8')];
}

/** @task @unordered */
async function both(url: string): Promise<unknown[]> {
  const get = (name: string, next: string) => promisify(exec)(`"${NODE}" get.cjs ${url}/${name}; ${next}`);
  const slow = get('slow', 'sleep 0.3');
  const fast = await get('fast', 'echo late >&2');
  needMain();
  return [fast, await slow];
}

/** @task @unordered */
async function greet(port: number): Promise<string> {
  await (await fetch(`http://127.0.0.1:${port}/before`)).text();
  const answer = (await connect(port, '127.0.0.1').end('GET /socket HTTP/1.0\r\n\r\n').toArray()).join('');
  needMain();
  return answer.split('\r\n')[0];
}

// The server has a process of its own, since `save` blocks this one.
const SERVER = `const heard = [];
  const server = require('http').createServer((request, response) => {
    if (request.url === '/end') response.end(heard.sort().join(' '), process.exit);
    else response.end(request.url + heard.push(request.url) * 0);
  }).listen(0, '127.0.0.1', () => console.log('' + server.address().port));`;
writeFileSync(
  'get.cjs',
  `process.exitCode = +(process.argv[3] ?? 0);
  require('http').get(process.argv[2], { agent: false }, (response) => response.pipe(process.stdout));`,
);
const [line] = await once(spawn(NODE, ['-e', SERVER]).stdout, 'data');
const port = Number(`${line}`);
const base = `http://127.0.0.1:${port}`;
for (let n = 0; n < 2; n++) console.log(save(`${base}/${n}`, `saved${n}`));
for (let n = 0; n < 2; n++) console.log(await both(`${base}/${n}`));
for (let n = 0; n < 2; n++) console.log(await greet(port));
console.log(await (await fetch(`${base}/end`)).text());
