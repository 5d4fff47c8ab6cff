// One task may use the add-on at any time. The other, on the same workers, must wait for its turn.
// overlap: 2
import Database from 'libsql';
import { pause } from '../lib/pause.js';

/** @task @unordered @retries 1 */
function square(n: number): unknown {
  pause(20);
  const db = new Database(':memory:');
  const { v } = db.prepare('select ? * ? as v').get(n, n) as { v: number };
  db.close();
  return v;
}

/** @task */
function insert(n: number): void {
  pause(n % 2 ? 5 : 60);
  const db = new Database('rows.db');
  db.exec(`create table if not exists r (n); insert into r values (${n})`);
  db.close();
}

for (let n = 0; n < 8; n++) {
  console.log(square(n));
  insert(n);
}
const db = new Database('rows.db');
console.log(db.prepare('select n from r').pluck().all().join());
db.close();
