// Node 20 cannot follow the `require` calls of ts-morph while a loader such as tsx is at work, unless it is loaded already.
import { createRequire } from 'node:module';

createRequire(import.meta.url)('ts-morph');
