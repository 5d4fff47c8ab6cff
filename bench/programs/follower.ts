// Stands in for a browser: it takes all that the monitor sends to its page. It also keeps the monitor's own words
// off stderr, so that a watched run can be compared with a plain one.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const FOLLOW = `require('node:http').get(process.argv[1], (events) => events.resume()).on('error', () => {})`;

const { writeSync } = fs;
fs.writeSync = ((...args: Parameters<typeof writeSync>) => {
  const [descriptor, text] = args;
  if (descriptor !== 2 || !/^(superscalar: monitor at|\nsuperscalar: )/.test(text)) return writeSync(...args);
  const events = /http:\S+/.exec(text)?.[0].replace('/?', '/events?');
  if (events) spawn(process.execPath, ['-e', FOLLOW, events], { stdio: 'ignore' }).unref();
  return text.length;
}) as typeof writeSync;
syncBuiltinESMExports();
