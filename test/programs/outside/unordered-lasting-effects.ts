// No record could stand in for these effects, and the calls would have to run again after them. Each happens once.
import { existsSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo } from 'node:net';
import Database from 'libsql';
import { pause } from '../lib/pause.js';

/** @task @unordered */
async function say(port: number, n: number): Promise<string> {
  const answer = (await connect(port, '127.0.0.1').end(`line ${n}`).toArray()).join('');
  if (n === 1) performance.mark('said');
  return answer;
}

function insert(file: string): void {
  const db = new Database(file);
  db.exec('create table if not exists r (n); insert into r values (1)');
  db.close();
}

/** @task @unordered */
function insertAndTouch(n: number): void {
  insert(`touched${n}.db`);
  utimesSync('ledger', 1, 1);
}

/** @task @unordered */
function insertAndNote(n: number): void {
  insert(`noted${n}.db`);
  pause(30);
  writeFileSync('ledger', `${existsSync('ledger') ? readFileSync('ledger', 'utf8') : ''}${n}`);
}

const heard: string[] = [];
const server = createServer((socket) => socket.on('data', (data) => (heard.push(`${data}`), socket.end('ok'))));
await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
const { port } = server.address() as AddressInfo;
for (let n = 0; n < 3; n++) console.log(await say(port, n));
console.log(heard.sort().join());
server.close();

for (let n = 0; n < 5; n++) insertAndNote(n);
for (let n = 0; n < 4; n++) insertAndTouch(n);
