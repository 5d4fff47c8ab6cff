// Tasks and the main program make requests to a server, which records them. Each is awaited, so their order is fixed.
import { readFileSync } from 'node:fs';
import { absorb, type Program, type Topic } from '../model.js';

const server = readFileSync(new URL('../server.ts', import.meta.url), 'utf8');

export function requests({ random, folder }: Program): Topic {
  function send(value: string): string {
    const method = `'${random.pick(['POST', 'PUT', 'GET'])}'`;
    const url = `\`\${base}/k\${${value} % 2}/\${${value}}\``;
    const reply = random.pick([
      `(await fetch(${url}, { method: ${method} })).text()`,
      `overHttp(${method}, ${url})`,
      `overSocket(${method}, ${url})`,
    ]);
    return `Number(await ${reply})`;
  }

  return {
    files: { 'server.ts': server },
    declarations: [
      `import { overHttp, overSocket, startRecording, stopRecording } from './server.js';`,
      `let base = '';`,
      'const received: string[] = [];',
    ],
    opening: [`base = await startRecording('${folder}', received);`],
    closing: [`stopRecording('${folder}');`, 'console.log(received.join());'],
    step: ({ isAsync }) => ({
      code: isAsync
        ? random.pick([
            absorb(send('v')),
            absorb(send('v')),
            `${send('v')};`,
            `if (v % 2 === 0) ${send('n')};`,
          ])
        : absorb('received.length'),
    }),
    statement: (value, { canAwait }) =>
      canAwait && random.chance(0.6) ? `total += ${send(`(${value})`)};` : 'console.log(received.length);',
  };
}
