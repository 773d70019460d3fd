// What a plan's processes send to the runner. src/runner/helpers/serve.ts finds the handler of each request.
import { type Bytes, fromBytes } from '../../base/text.ts';

/** A name, and fields that are each `name=value`. A field's name may come several times. */
export class Request<Field extends string = string> {
  constructor(
    readonly name: string,
    private readonly fields: readonly Bytes[] = [],
  ) {}

  /** The try of `warden_eventually` that the sender runs in, if any. */
  get inTry(): string | undefined {
    return this.find('try') || undefined;
  }

  /** The lines of the plan's markdown that are on the sender's call stack, innermost first. */
  get lines(): number[] {
    const lines = (this.find('lines') ?? '').split(' ').filter(Boolean).map(Number);
    // `_warden_send` gives every line of the stack, and marks with a bar each file there that is the plan.
    const files = this.find('files')?.split(' ');
    return files ? lines.filter((_, depth) => files[depth + 1] === '|') : lines;
  }

  bytes(name: Field): Bytes | undefined {
    return this.find(name);
  }

  allBytes(name: string): Bytes[] {
    const start = `${name}=`;
    return this.fields.filter((field) => field.startsWith(start)).map((field) => field.slice(start.length));
  }

  optional(name: Field): string | undefined {
    const bytes = this.bytes(name);
    return bytes && fromBytes(bytes);
  }

  text(name: Field): string {
    return this.optional(name) ?? '';
  }

  all(name: string): string[] {
    return this.allBytes(name).map(fromBytes);
  }

  texts<Name extends Field>(...names: Name[]): Record<Name, string> {
    return Object.fromEntries(names.map((name) => [name, this.text(name)])) as Record<Name, string>;
  }

  number(name: Field): number {
    return Number(this.text(name));
  }

  /** The shell variables that were sent along, each in a field `variable=NAME=value`. */
  variables(): Record<string, string> {
    return Object.fromEntries(this.all('variable').map((pair) => pair.split(/=(.*)/s, 2)));
  }

  private find(name: string): Bytes | undefined {
    const start = `${name}=`;
    return this.fields.find((field) => field.startsWith(start))?.slice(start.length);
  }
}

/** Stands in for a request that did not arrive whole. */
export const DAMAGED: Request = new Request('damaged');
