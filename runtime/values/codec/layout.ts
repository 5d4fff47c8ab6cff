// V8 knows at once what JavaScript can learn only element by element. These ask it. They only spare a search: where
// the engine cannot be asked, they say that they do not know.
import v8 from 'node:v8';
import vm from 'node:vm';

// Taken before a pool thread's guards.
let { setFlagsFromString } = v8;
let { compileFunction } = vm;

/** For a copy of this module in a bundle that is loaded after them. */
export function passGuards(unguarded: <Fn extends Function>(fn: Fn) => Fn): void {
  setFlagsFromString = unguarded(setFlagsFromString);
  compileFunction = unguarded(compileFunction);
}

type Intrinsic<Answer> = (first: object, second?: object | string) => Answer;

/** Another thread may clear the flag between two of this one's steps. */
const TRIES = 3;

function compile<Answer>(intrinsic: string): Intrinsic<Answer> | undefined {
  const attempt = (): Intrinsic<Answer> | undefined => {
    try {
      return compileFunction(`return %${intrinsic};`, ['first', 'second']) as Intrinsic<Answer>;
    } catch {
      return undefined;
    }
  };
  let question = attempt();
  // The flag is cleared at once, since the program's code must not be read under it, and cached bytecode depends on it.
  for (let left = TRIES; left > 0 && question === undefined; left--) {
    setFlagsFromString('--allow-natives-syntax');
    question = attempt();
    setFlagsFromString('--no-allow-natives-syntax');
  }
  return question;
}

function asking<Answer>(intrinsic: string, otherwise: Answer): Intrinsic<Answer> {
  let question: Intrinsic<Answer> | undefined;
  return (first, second) => {
    try {
      return (question ??= compile<Answer>(intrinsic) ?? (() => otherwise))(first, second);
    } catch {
      // The engine drops bytecode that is not in use, and cannot make this again by itself.
      question = undefined;
      return otherwise;
    }
  };
}

/** If not, the array's elements are all data, with the same attributes. */
export const mayHaveOddElements = asking('HasDictionaryElements(first)', true);

/** If so, they have the same prototype and the same named keys. */
export const haveSameLayout = asking('HaveSameMap(first, second)', false);

/** V8 lays out the functions of sloppy mode otherwise, and a module cannot write one. */
export const sloppyFunction = (): Function => compileFunction('');

export const UNANSWERED = Symbol('unanswered');

/** The value of the private field that has this name, with its `#`. */
export const privateField = asking<unknown>('GetPrivateMember(first, second)', UNANSWERED);

/** The inspector's id for the script that a function stands in. */
export const scriptIdOf = asking('FunctionGetScriptId(first)', -1);

/** An offset in that script that lies within the function's text. */
export const positionOf = asking('FunctionGetScriptSourcePosition(first)', -1);

/** If not, it is a dictionary, and shares its layout with objects that have other keys. */
export const hasFixedLayout = asking('HasFastProperties(first)', false);

/** Frees what this thread no longer uses, now and not when it next runs short. */
export const collectGarbage = asking('CollectGarbage(0)', false);

/** For code that runs often for a moment and then no more, so that optimising it would cost more than it saves. */
export const neverOptimise = asking('NeverOptimizeFunction(first)', undefined);

/** The whole text of that script. */
export const scriptTextOf = asking<string | undefined>('FunctionGetScriptSource(first)', undefined);
