// The attributes of a job whose text has a form. The compiler checks those that are constant by the same rules.
import { LICENCE_RULE, readLicence } from '../component.js';
import { CORES_RULE, DURATION_RULE, MEMORY_RULE, readCores, readDuration, readMemory } from '../resources.js';
import { problem } from './errors.js';

export const NOWHERE = '/dev/null';
const INSIDE_RULE = 'Give a relative path, without .. in it.';

/** In the form that the entries of a directory have. */
function readInside(text: string): string | undefined {
  const names = text.split('/').filter((name) => name !== '' && name !== '.');
  return text.startsWith('/') || names.length === 0 || names.includes('..') ? undefined : names.join('/');
}

const outputFile = {
  read: (text: string) => (text === NOWHERE ? text : readInside(text)),
  rule: `${INSIDE_RULE} To drop the output, give "${NOWHERE}".`,
};

export const SETTINGS = {
  stdin: { read: (text: string) => (text.startsWith('/') ? text : readInside(text)), rule: INSIDE_RULE },
  stdout: outputFile,
  stderr: outputFile,
  into: { read: readInside, rule: INSIDE_RULE },
  env: {
    read: (text: string) => /^([A-Za-z_]\w*)=(.*)$/s.exec(text)?.slice(1) as [string, string] | undefined,
    rule: 'Write "NAME=value".',
  },
  cores: { read: readCores, rule: CORES_RULE },
  memory: { read: readMemory, rule: MEMORY_RULE },
  time: { read: readDuration, rule: DURATION_RULE },
  timeout: { read: readDuration, rule: DURATION_RULE },
  licences: { read: readLicence, rule: LICENCE_RULE },
  retries: {
    read: (text: string) => (/^\d{1,2}$/.test(text) ? Number(text) : undefined),
    rule: 'Give a whole number from 0 to 99.',
  },
} as const;

export type SettingName = keyof typeof SETTINGS;
type SettingValue<Name extends SettingName> = NonNullable<ReturnType<(typeof SETTINGS)[Name]['read']>>;

export function describeBadSetting(name: SettingName, text: string): string {
  return `The value of ${name} cannot be ${JSON.stringify(text)}.`;
}

export function readSetting<Name extends SettingName>(name: Name, text: string): SettingValue<Name> {
  const value = SETTINGS[name].read(text);
  if (value === undefined) throw problem(describeBadSetting(name, text), SETTINGS[name].rule);
  return value as SettingValue<Name>;
}
