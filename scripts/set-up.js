// Leaves the checkout installed and built. Plain JavaScript, because it runs before anything is installed.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const root = new URL('..', import.meta.url);
const installed = existsSync(new URL('node_modules/typescript', root));

// `npm ci` builds too, through the `prepare` script.
const command = installed ? 'npm run --silent build' : 'npm ci --include=dev --no-audit --no-fund';
process.exitCode = spawnSync(command, { cwd: root, shell: true, stdio: 'inherit' }).status ?? 1;
