// What a plan's processes send to the runner. helpers/requests.ts says what each name means.
import { type Bytes, fromBytes } from '../base/text.ts';

/** A name, and fields that are each `name=value`. A field's name may come several times. */
export class Request {
  constructor(
    readonly name: string,
    private readonly fields: readonly Bytes[] = [],
  ) {}

  /** The try of `warden_eventually` that its sender runs in. */
  get inTry(): string | undefined {
    return this.optional('try') || undefined;
  }

  /** The lines of the plan's markdown on its sender's call stack, innermost first. */
  get lines(): number[] {
    return this.text('lines').split(' ').filter(Boolean).map(Number);
  }

  bytes(name: string): Bytes | undefined {
    const start = `${name}=`;
    return this.fields.find((field) => field.startsWith(start))?.slice(start.length);
  }

  allBytes(name: string): Bytes[] {
    const start = `${name}=`;
    return this.fields.filter((field) => field.startsWith(start)).map((field) => field.slice(start.length));
  }

  optional(name: string): string | undefined {
    const bytes = this.bytes(name);
    return bytes && fromBytes(bytes);
  }

  text(name: string): string {
    return this.optional(name) ?? '';
  }

  all(name: string): string[] {
    return this.allBytes(name).map(fromBytes);
  }

  texts<Name extends string>(...names: Name[]): Record<Name, string> {
    return Object.fromEntries(names.map((name) => [name, this.text(name)])) as Record<Name, string>;
  }

  number(name: string): number {
    return Number(this.text(name));
  }

  /** The shell's variables that came with it, each in a field `variable=NAME=value`. */
  variables(): Record<string, string> {
    return Object.fromEntries(this.all('variable').map((pair) => pair.split(/=(.*)/s, 2)));
  }
}

/** Stands for one that did not arrive whole. */
export const DAMAGED: Request = new Request('damaged');
