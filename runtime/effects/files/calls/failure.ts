import { constants } from 'node:os';

const DESCRIPTIONS = {
  ENOENT: 'no such file or directory',
  EEXIST: 'file already exists',
  ENOTDIR: 'not a directory',
};

/** A call fails as the real one would. It is no `Error`: those mean that the view itself could not go on. */
export class CallFailure {
  constructor(readonly code: keyof typeof DESCRIPTIONS) {}
}

export function fail(code: CallFailure['code']): never {
  throw new CallFailure(code);
}

/** The error that Node makes of a failed system call. */
export function systemError({ code }: CallFailure, syscall: string, path: string, dest?: string): Error {
  const subject = dest === undefined ? `'${path}'` : `'${path}' -> '${dest}'`;
  const error = new Error(`${code}: ${DESCRIPTIONS[code]}, ${syscall} ${subject}`);
  return Object.assign(
    error,
    { errno: -constants.errno[code], code, syscall, path },
    dest !== undefined && { dest },
  );
}
