// tsc writes files without the executable bit, which the command needs.
import { chmodSync } from 'node:fs';

chmodSync(new URL('../dist/bin/superscalar.js', import.meta.url), 0o755);
