// Validates records with a @local Ajv instance that addFormats has extended.
// overlap: 2
import Ajv from 'ajv';
import addFormats from 'ajv-formats';
import { pause } from '../lib/pause.js';

const ajv = new Ajv({ strict: false, logger: false });
addFormats(ajv);

/** @task @local ajv */
function isDate(text: string): boolean {
  pause(400);
  return ajv.validate({ type: 'string', format: 'date' }, text);
}

for (let day = 26; day < 34; day++) console.log(day, isDate(`2021-02-${day}`));
