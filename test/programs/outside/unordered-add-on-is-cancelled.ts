// The later calls are inside bcrypt when the program gives them up, and when it ends.
// overlap: 2
import bcrypt from 'bcrypt';
import { pause } from '../lib/pause.js';

/** @task @unordered */
async function hash(password: string, cost: number): Promise<string> {
  if (password !== '') return bcrypt.hash(password, `$2b$${cost}$abcdefghijklmnopqrstuu`);
  pause(100);
  throw new Error('empty password');
}

for (const ends of [false, true]) {
  try {
    for (const password of ['a', '', 'c', 'd']) console.log(await hash(password, password < 'c' ? 10 : 13));
  } catch (error) {
    console.log((error as Error).message);
  }
  if (!ends) pause(100);
}
