// Compiles the classes of each script away with Babel.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import babel from '@babel/core';
import classes from '@babel/plugin-transform-classes';

const folder = process.argv[2];
// @task
for (const name of readdirSync(folder)) {
  const options = { plugins: [classes], configFile: false, babelrc: false };
  writeFileSync(name, babel.transformSync(readFileSync(join(folder, name), 'utf8'), options).code);
}
