declare const content: unique symbol;

/** JSON in a text column, which both databases store alike. The type remembers what is inside. */
export type Json<T> = string & { readonly [content]: T };

export function toJson<T>(value: NoInfer<T>): Json<T> {
  return JSON.stringify(value) as Json<T>;
}

export function fromJson<T>(text: Json<T>): T;
export function fromJson<T>(text: Json<T> | null): T | null;
export function fromJson<T>(text: Json<T> | null): T | null {
  return text === null ? null : JSON.parse(text);
}

/** A boolean in an integer column. */
export type Flag = 0 | 1;

export function toFlag(value: boolean): Flag {
  return value ? 1 : 0;
}
