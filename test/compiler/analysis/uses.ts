// Roundabout ways to get at a value and to change it. `@` stands for the value so far.
import { Random } from '../../fuzz/random.js';

const list = (text: string): string[] => text.trim().split(/\s*\n\s*|  +/);

const STEPS = list(`
  @.a  @.b  @[0]  @['a']  (@?.a)  @[key]  @.at(0)  @.get('a')  @.buffer  @.subarray(0)  @.valueOf()  @.self()  (@.self?.())
  @.slice()  @.concat([])  @.flat()  @.with(0,1)  @.toReversed()  @.toSorted()  @.toSpliced(0,0)  @.itself  @.list()
  @.values().next().value  @.entries().next().value  @.keys().next().value  @.find(()=>true)  @.filter(()=>true)
  @.map((e)=>e)  @.flatMap((e)=>e)  @.reduce((e)=>e)  @.reduce((s,e,i,all)=>all,0)  @.map((e,i,all)=>all)[0]
  [...@]  ({...@})  [@][0]  ({a:@}).a  (0,@)  (@||0)  (key?@:0)  (held=@)  ((e)=>e)(@)  Object(@)  Object.values(@)
  Object.entries(@)  Array.from(@)  Object.freeze(@)  new Set(@).values().next().value  @[Symbol.iterator]().next().value
`);

const ACTIONS = list(`
  @.a=9  @.z=9  @[0]++  @[key]=9  @.a||=9  @.length=0  @.lastIndex=1  delete @.a  [@.a]=[9]  ({a:@.a}={a:9})
  [...@.a]=[9]  [@.a=9]=[]  ({a:@.a=9}={})  for(@.a of [9]);  for(@.a in {z:1});  @.push(9)  @.reverse()  @.fill(9)
  @.set('z',9)  @.set([9])  @.add(9)  @.clear()  @.compile('z')  @.exec('a')  @.a()  @.b()  @[0]()  @[key]()  @.change()
  @.change\`\`  @.change.call(@)  @.changing  \`\${@}\`  @+1  Object.assign(@,{z:9})  Reflect.set(@,'z',9)  change(@)
  Object.keys(@)  JSON.stringify(@)  JSON.stringify(@,(k,e)=>change(e))  new Uint8Array(@).fill(9)  'b' in @
  @.__defineGetter__('z',()=>9)  @.hasOwnProperty('b')  @.includes(1)  @.join()  @.forEach(change)  change(...@)
  @.forEach((e)=>change(e))  @.forEach((e,i,all)=>change(all))  @.forEach((...all)=>change(all[2]))
  @.forEach(function(){change(arguments[2])})  @.reduce((s,e,i,all)=>change(all),0)  @.toSorted(change)
  for(const e of @)change(e)  for(const [,e] of @)change(e)  for(const k in @)held=k  const {a}=@;change(a)
  const {...rest}=@;change(rest.a)  const [e]=@;change(e)  const {self}=@;change(self())  held=@
`);

/** What the statements need besides their value. */
export const HELPERS = `let held, key = 'a';
function change(value) { if (Object(value) === value) value.z = 9; return value; }`;

/** Every statement about `@` with at most one step, and `more` with two or three. */
export function statements(more: number, seed: number): string[] {
  const random = new Random(seed);
  const join = (inner: string, outer: string): string => outer.replaceAll('@', () => inner);
  const short = ['@', ...STEPS].flatMap((step) => ACTIONS.map((action) => join(step, action)));
  const long = Array.from({ length: more }, () => {
    const steps = [STEPS, STEPS, ...(random.chance(0.3) ? [STEPS] : []), ACTIONS];
    return steps.map((choices) => random.pick(choices)).reduce(join);
  });
  return [...short, ...long];
}
