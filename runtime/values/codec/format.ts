// A graph is its roots, and then one record for each object, in the order in which they were first met.
// A record holds other objects by number alone, so neither writing nor reading recurses.

/** The first byte of a value. */
export const Tag = {
  undefined: 0,
  null: 1,
  false: 2,
  true: 3,
  int32: 4,
  float64: 5,
  string: 6,
  bigint: 7,
  registeredSymbol: 8,
  wellKnownSymbol: 9,
  /** An object met for the first time, which takes the next number. */
  nextObject: 10,
  earlierObject: 11,
  hole: 12,
  /** A unique symbol that a package holds, by its name. */
  namedSymbol: 13,
  /** This and every higher byte is an integer, counted from zero. */
  smallInteger: 16,
} as const;

/** How a record's items are written. */
export const Items = { int32s: 0, float64s: 1, values: 2 } as const;

/** Which parts follow a record's kind and prototype. The low four bits are the state's locks. */
export const Part = { locks: 15, properties: 16, items: 32, privates: 64, only: 128 } as const;

export const wellKnownSymbols = new Map<symbol, string>();
for (const name of Object.getOwnPropertyNames(Symbol)) {
  const value: unknown = Reflect.get(Symbol, name);
  if (typeof value === 'symbol') wellKnownSymbols.set(value, name);
}
