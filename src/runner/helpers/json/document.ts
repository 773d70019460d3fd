import { HelperError } from '../../../base/errors.ts';
import { type Json, parseExactly } from './exact.ts';

/** Holds a text that checks read as JSON. It is parsed once, however many of them read it. */
export class JsonDocument {
  private parsed?: { text: string; value: Json | undefined };

  /** `title` names the text in an error, as "the body" does. */
  constructor(
    private readonly source: string,
    private readonly title: string,
  ) {}

  /** Throws unless the text is one JSON value. jq would also accept an empty text, several values, and `nan`. */
  read(): { text: string; value: Json } {
    const text = this.source.replace(/^\ufeff/, '');
    this.parsed ??= { text, value: parseExactly(text) };
    if (this.parsed.value === undefined) throw new HelperError(`${this.title} is not JSON`);
    return { text: this.parsed.text, value: this.parsed.value };
  }
}
