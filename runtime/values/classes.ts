import { Strides } from '../shared/strides.js';
import { noteComplete } from './exposed.js';
import { Functions } from './functions.js';
import { PackageValues } from './packages.js';
import type { PrivateFields, ProgramClass, Realm } from './realm.js';

type Constructor = (new () => object) & { prototype: object };

function membersOf(prototype: object): unknown[] {
  return Reflect.ownKeys(prototype).flatMap(
    (key) => Object.values(Reflect.getOwnPropertyDescriptor(prototype, key)!) as unknown[],
  );
}

/** The program's classes, which register themselves from a static block as they are defined. */
export class Classes implements Realm {
  /** While this is set, the compiled constructors and field initialisers do nothing. */
  blanking = false;
  readonly functions = new Functions();
  readonly packageValues = new PackageValues();
  readonly strides = new Strides();
  tables: Realm['tables'];
  readonly #byPrototype = new Map<object, ProgramClass>();
  readonly #byId = new Map<number, ProgramClass>();
  readonly #members = new Map<object, unknown[]>();
  readonly #blankable = new Map<ProgramClass, Constructor>();

  register(id: number, constructor: Constructor, blankable: boolean, privates?: PrivateFields): void {
    const programClass = { id, prototype: constructor.prototype, privates };
    this.#byPrototype.set(constructor.prototype, programClass);
    this.#byId.set(id, programClass);
    this.#members.set(constructor.prototype, membersOf(constructor.prototype));
    if (blankable) this.#blankable.set(programClass, constructor);
  }

  /** For a class that is written as a function, once it has all its members. */
  registerConstructor(id: number, constructor: Constructor): void {
    this.register(id, constructor, false);
    noteComplete(constructor);
  }

  /** Whether the program has replaced or added methods, as mixins do. Other threads have only the text. */
  get isPatched(): boolean {
    return [...this.#members].some(([prototype, members]) => {
      const present = membersOf(prototype);
      return present.length !== members.length || present.some((member, index) => member !== members[index]);
    });
  }

  classOf(prototype: object): ProgramClass | undefined {
    return this.#byPrototype.get(prototype);
  }

  allClasses(): Iterable<ProgramClass> {
    return this.#byId.values();
  }

  classById(id: number): ProgramClass | undefined {
    return this.#byId.get(id);
  }

  blank(programClass: ProgramClass): object | undefined {
    const constructor = this.#blankable.get(programClass);
    if (constructor === undefined) return undefined;
    this.blanking = true;
    try {
      const instance = new constructor();
      for (const key of Reflect.ownKeys(instance).reverse()) Reflect.deleteProperty(instance, key);
      return instance;
    } finally {
      this.blanking = false;
    }
  }
}
