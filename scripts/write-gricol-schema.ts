// Run this after a change to the shape of a study. A test fails until you do.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { jsonSchema } from '../compiler/frontends/gricol/schema.js';

const filepath = fileURLToPath(new URL('../gricol.schema.json', import.meta.url));
const options = await resolveConfig(filepath);
writeFileSync(filepath, await format(JSON.stringify(jsonSchema()), { ...options, filepath }));
