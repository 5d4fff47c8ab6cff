// The engine's errors quote the user's text, also where the value has come from a piece of work.
import { pause } from '../lib/pause.js';

function items(n: number): any {
  pause(5);
  return [[n, n], undefined, 5, { list: 1 }][n];
}
async function later(n: number): Promise<any> {
  return items(n);
}
const source = { items };
const seen: unknown[] = [];

class Reader {
  items = items;
  async read(): Promise<void> {
    // @task
    for (let n = 0; n < 4; n++) {
      try { seen.push(...items(n)); } catch (error) { seen.push(String(error)); }
      try { seen.push([seen.length, ...items(n)].join()); } catch (error) { seen.push(String(error)); }
      try { seen.push(...(await later(n))); } catch (error) { seen.push(String(error)); }
      try { for (const item of items(n)) seen.push(item); } catch (error) { seen.push(String(error)); }
      try { for (const item of source.items(n).list) seen.push(item); } catch (error) { seen.push(String(error)); }
      try { for (const item of await later(n)) seen.push(item); } catch (error) { seen.push(String(error)); }
      try { this.items(n).forEach((item: number) => seen.push(item)); } catch (error) { seen.push(String(error)); }
      try { (await later(n)).forEach((item: number) => seen.push(item)); } catch (error) { seen.push(String(error)); }
      try { items(n).concat(seen.pop()).map(String); } catch (error) { seen.push(String(error)); }
      try { ({ list: seen[0] } = items(n)); } catch (error) { seen.push(String(error)); }
    }
  }
}
await new Reader().read();
console.log(seen.join('\n'));
