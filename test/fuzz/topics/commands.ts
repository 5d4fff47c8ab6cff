// Tasks start external programs, which read and write the files that other tasks and the main program do.
import { absorb, fileCount, type Program, type Topic } from '../model.js';

/** Text for a template literal, the tags that declare all that it touches, and options for its process. */
type Command = readonly [text: string, tags: readonly string[], options?: string];

export function commands({ random, folder }: Program): Topic {
  const dir = `${folder}/d`;
  const onDir = (direction: string) => `${direction} {dir} '${dir}'`;
  const onFile = (direction: string, path: string) => `${direction} {file} \`${path}\``;

  function command(): Command {
    const file = `${folder}/f${random.pick([`${random.between(0, fileCount - 1)}`, `\${n % ${fileCount}}`])}`;
    const entry = `${dir}/e\${n % 4}`;
    const absolute = (path: string) => `\${resolve(\`${path}\`)}`;
    const variable = (path: string) => `env: { ...process.env, TARGET: resolve(\`${path}\`) }`;
    return random.pick<Command>([
      [`cat ${file}`, [onFile('@in', file)]],
      [`cat ${absolute(file)}`, [onFile('@in', file)]],
      ['cat "$TARGET"', [onFile('@in', file)], variable(file)],
      [`echo ${dir}/*`, [onDir('@in')]],
      [`cat ${dir}/e*`, [onDir('@in')]],
      ['echo *', [onDir('@in')], `cwd: '${dir}'`],
      [`grep -r e ${dir} | sort`, [onDir('@in')]],
      [`test -e ${entry}`, [onFile('@in', entry)]],
      [`echo s\${v} > ${random.pick([entry, absolute(entry)])}`, [onFile('@out', entry)]],
      [`echo s\${v} >> ${file}`, [onFile('@inout', file)]],
      ['echo t${v} > "$TARGET"', [onFile('@out', entry)], variable(entry)],
      [`cp ${file} ${entry}`, [onFile('@in', file), onFile('@out', entry)]],
      [`rm -f ${entry}`, [onFile('@inout', entry)]],
      [`echo half > ${entry}; exit \${v % 3}`, [onFile('@out', entry)]],
      [`. ./${folder}/script`, [onFile('@in', `${folder}/script`), onDir('@inout')]],
      [
        `read to < ${folder}/config; echo c\${v} >> "$to"`,
        [onFile('@in', `${folder}/config`), onDir('@inout')],
      ],
    ]);
  }

  /** The error of a failed program holds its process id, so none is thrown. */
  function start([text, , options]: Command, isAsync: boolean): string {
    const settings = (first: string) => `{ ${[first, options].filter(Boolean).join(', ')} }`;
    const piped = settings(`encoding: 'utf8'`);
    const guarded = `\`(${text}) 2>&1; echo $?\``;
    return random.choose(
      [3, () => absorb(`digest(execSync(${guarded}, ${piped}))`)],
      [2, () => absorb(`digest(execFileSync('sh', ['-c', ${guarded}], ${piped}))`)],
      [3, () => `console.log(spawnSync('sh', ['-c', \`${text}\`], ${piped}).output);`],
      [1, () => absorb(`spawnSync(\`${text}\`, ${settings(`shell: true, stdio: 'inherit'`)}).status!`)],
      [isAsync && 6, () => absorb(`digest((await promisify(exec)(${guarded}, ${piped})).stdout)`)],
    );
  }

  return {
    declarations: [
      `import { exec, execFileSync, execSync, spawnSync } from 'node:child_process';`,
      `import { resolve } from 'node:path';`,
      `import { promisify } from 'node:util';`,
    ],
    opening: [
      `writeFileSync('${folder}/script', \`echo \${resolve('${dir}')}/e* > \${resolve('${dir}/list')}\\n\`);`,
      `writeFileSync('${folder}/config', \`\${resolve('${dir}/e0')}\\n\`);`,
    ],
    step({ isAsync, declaresFiles }) {
      const chosen = command();
      const code = start(chosen, isAsync);
      return declaresFiles ? { code, tags: chosen[1] } : { code, hidesFiles: true };
    },
    statement: (value) =>
      random.choose(
        [3, () => `writeFileSync(\`${dir}/e\${(${value}) % 4}\`, 'main');`],
        [1, () => `execSync('echo m >> ${dir}/e1');`],
      ),
  };
}
