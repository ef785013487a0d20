/** HCL as data. A string is always text: only an `Expression` is ever evaluated. */

export class Expression {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }

  /** Returns a reference to an attribute of this expression. */
  get(attribute: string): Expression {
    return new Expression(`${this.source}.${attribute}`);
  }
}

export class Call {
  readonly name: string;
  readonly args: readonly Value[];

  constructor(name: string, args: readonly Value[]) {
    this.name = name;
    this.args = args;
  }
}

/** A string with interpolated expressions. */
export class Template {
  readonly parts: readonly (string | Expression)[];

  constructor(parts: readonly (string | Expression)[]) {
    this.parts = parts;
  }
}

export type Computed = Expression | Call | Template;

export type Value =
  string | number | boolean | Computed | readonly Value[] | { readonly [key: string]: Value | undefined };

/** A value with a comment above it. */
export class Noted<T> {
  readonly note: string;
  readonly value: T;

  constructor(note: string, value: T) {
    this.note = note;
    this.value = value;
  }
}

/** Nested blocks of one type. */
export class Blocks<B = Body> {
  readonly bodies: readonly B[];
  readonly labels: readonly string[];

  constructor(bodies: readonly B[], labels: readonly string[] = []) {
    this.bodies = bodies;
    this.labels = labels;
  }
}

export type Body = { readonly [name: string]: Value | Blocks | Noted<Value | Blocks> | undefined };

/** A top-level block, such as a resource or an output. */
export interface Declaration {
  readonly type: string;
  readonly labels: readonly string[];
  readonly body: Body;
  readonly note?: string;
}

/** The building blocks of the generated provider types. */
export type Argument<T> = T | Computed | Noted<T | Computed>;
export type Items<T> = readonly (T | Computed)[];
export type Entries<T> = { readonly [key: string]: T | Computed };
export type Nested<B> = Blocks<B> | Noted<Blocks<B>>;

export const ref = (source: string): Expression => new Expression(source);
export const call = (name: string, ...args: Value[]): Call => new Call(name, args);
export const template = (...parts: (string | Expression)[]): Template => new Template(parts);
export const noted = <T>(note: string, value: T): Noted<T> => new Noted(note, value);
export const block = <B = Body>(body: NoInfer<B>): Blocks<B> => new Blocks([body]);
export const blocks = <B = Body>(bodies: readonly NoInfer<B>[]): Blocks<B> => new Blocks(bodies);

/** Joins parts into an identifier. Parts never hold an underscore, so different names stay different. */
export function identifier(...parts: (string | number)[]): string {
  return parts.join("_").replace(/[^A-Za-z0-9]/g, "_");
}
