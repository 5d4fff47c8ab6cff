// Lists that grow from the results, in the ways in which programs go through them.
// overlap: 2
import { pause } from '../lib/pause.js';

/** @task */
function linksOf(page: number): number[] {
  pause(10);
  if (page === 117) throw new Error('gone');
  return [3 * page + 1, 3 * page + 2, 3 * page + 3, page >> 1].filter((next) => next < 25);
}

/** @task */
async function load(page: number): Promise<{ links: number[] }> {
  return { links: linksOf(page) };
}

function byShift(): void {
  const queue = [0];
  const seen = new Set(queue);
  while (queue.length > 0) {
    const page = queue.shift()!;
    for (const next of linksOf(page)) {
      if (seen.has(next)) continue;
      seen.add(next);
      queue.push(next);
    }
    console.log(page, queue.length);
  }
}

function byIndex(): void {
  const queue = [{ page: 0, depth: 0 }];
  const done = new Map<number, number[]>();
  for (let i = 0; i < queue.length; i++) {
    const { page, depth } = queue[i];
    if (done.has(page)) continue;
    const links = linksOf(page);
    done.set(page, links);
    if (links.length === 1) continue;
    queue.push(...links.map((next) => ({ page: next, depth: depth + 1 })));
  }
  console.log(queue.map(({ page, depth }) => `${page}@${depth}`).join(' '));
}

function bySet(): void {
  const pages = new Set([0]);
  for (const page of pages) linksOf(page).forEach((next) => pages.add(next));
  console.log(...pages);
}

function byStack(): void {
  const stack = [0];
  const order: number[] = [];
  let page: number | undefined;
  while ((page = stack.pop()) !== undefined) {
    order.push(page);
    const links = linksOf(page);
    for (const next of links) if (next > page) stack.push(next);
  }
  console.log(...order);
}

class Crawler {
  readonly queue = [0];
  readonly seen = new Set(this.queue);

  offer(page: number): void {
    if (!this.seen.has(page)) this.queue.push(page);
    this.seen.add(page);
  }

  async run(): Promise<void> {
    while (this.queue.length > 0) {
      const { links } = await load(this.queue.shift()!);
      for (const next of links) this.offer(next);
    }
    console.log(...this.seen);
  }
}

function withErrors(): void {
  const queue = [0, 117, 1];
  for (const page of queue) {
    try {
      for (const next of linksOf(page)) if (next > page) queue.push(next);
    } catch (error) {
      console.log(page, String(error));
    }
  }
  console.log(...queue);
}

for (const walk of [byShift, byIndex, bySet, byStack, withErrors]) {
  // @barrier
  walk();
}
await new Crawler().run();
