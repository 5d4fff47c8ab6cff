// An object of Node's own stays itself, on its way to a task and back.
import http from 'node:http';
import os from 'node:os';

/** @task */
function pick(index: number): { table: object } {
  return { table: [os.constants, os.constants.signals, http.STATUS_CODES, process.versions, process.argv][index] };
}

/** @task */
function isSignals(table: object): boolean {
  return table === os.constants.signals;
}

const tables = [os.constants, os.constants.signals, http.STATUS_CODES, process.versions, process.argv];
for (let index = 0; index < 5; index++) console.log(pick(index).table === tables[index]);
for (const table of [os.constants.errno, os.constants.signals, { ...os.constants.signals }]) console.log(isSignals(table));
