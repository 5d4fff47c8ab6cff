// acorn: async tasks gathered by Promise.all in a main that ends in `.catch`, with a recursive helper.
// overlap: 2
import { promises as fs } from 'node:fs';
import { parse } from 'acorn';

const branchTypes = new Set(['IfStatement', 'ForOfStatement', 'ConditionalExpression', 'LogicalExpression']);

function countBranches(node: unknown): number {
  if (typeof node !== 'object' || node === null) return 0;
  const own = 'type' in node && branchTypes.has(node.type as string) ? 1 : 0;
  return Object.values(node).reduce((sum: number, child) => sum + countBranches(child), own);
}

/** @task @in file */
async function measure(file: string) {
  const tree = parse(await fs.readFile(file, 'utf8'), { ecmaVersion: 2022, sourceType: 'module' });
  return { file, functions: tree.body.length, branches: countBranches(tree) };
}

function moduleText(functions: number): string {
  const body = '{ for (const x of xs) { if (x > 1 && x < 9) return x % 2 ? [x] : { x }; } }';
  return Array.from({ length: functions }, (_, i) => `export function f${i}(xs) ${body}\n`).join('');
}

async function main(): Promise<void> {
  const files = Array.from({ length: 24 }, (_, i) => `module-${i}.js`);
  for (const [i, file] of files.entries()) await fs.writeFile(file, moduleText(800 + ((i * 131) % 400)));

  const metrics = await Promise.all(files.map((file) => measure(file)));
  metrics.sort((a, b) => b.branches - a.branches);
  console.log(metrics.slice(0, 5));
}

main().catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});
