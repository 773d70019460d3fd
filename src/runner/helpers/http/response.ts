import { decoded, LARGEST_BODY_MB, tooLarge } from '../../../base/encodings.ts';
import { HelperError, messageOf } from '../../../base/errors.ts';
import { type Bytes, fromBytes } from '../../../base/text.ts';
import { JsonDocument } from '../json/document.ts';
import { asJsonText, wholeItems } from '../json/items.ts';
import { htmlAsText } from './html-text.ts';
import { type Header, headerIn } from './options.ts';
import { SavedFile } from './saved-file.ts';

const BODY_SHOWN = 1024 * 1024;
/** A saved body up to this size is kept in memory too, so that checks can read it after the plan has moved the file. */
const LARGEST_KEPT_COPY = 16e6;
const TEXT_TYPE = /^text\/|json|xml|javascript|urlencoded/i;

export class Response {
  readonly status: string;
  readonly headers: readonly Header[];
  readonly type: string;
  private readonly encoding?: string;
  /** The source is the body as it came, or the file that holds it, or an error that says why it is gone. */
  private source: Buffer | SavedFile | HelperError;
  private content?: Buffer;
  private parsed?: JsonDocument;

  /** `head` has the lines of the status and the headers. A response that `isCut` ends where its reader has stopped. */
  constructor(
    readonly head: Bytes,
    source: Buffer | SavedFile,
    private readonly isCut: boolean = false,
  ) {
    // Informational answers, and a proxy's, come before the real one. Trailers follow its blank line.
    const [own = ''] = (head.split(/^(?=HTTP\/)/m).at(-1) ?? '').split(/\r?\n\r?\n/, 1);
    const [first = '', ...lines] = own.split(/\r?\n/);
    this.status = first.split(' ')[1] ?? '';
    this.headers = lines.flatMap((line): Header[] => {
      const colon = line.indexOf(':');
      return colon > 0 ? [[line.slice(0, colon), line.slice(colon + 1).replace(/^[ \t]+|[ \t]+$/g, '')]] : [];
    });
    this.type = this.header('content-type') ?? '';
    const isSaved = source instanceof SavedFile;
    this.encoding = isSaved && source.isDecoded ? undefined : this.header('content-encoding');
    this.source = isSaved && source.size <= LARGEST_KEPT_COPY ? source.read() : source;
  }

  header(name: string): string | undefined {
    const value = headerIn(this.headers, name);
    return value && fromBytes(value);
  }

  /** Returns the saved file if the body is too large to keep in memory and needs no decoding. */
  get plainFile(): SavedFile | undefined {
    return this.source instanceof SavedFile && !this.encoding && !this.charset ? this.source : undefined;
  }

  /** Returns the body as the server sent it, before any decoding. */
  get raw(): Buffer {
    const { source } = this;
    if (source instanceof HelperError) throw source;
    if (!(source instanceof SavedFile)) return source;
    if (source.size > LARGEST_BODY_MB * 1e6) throw tooLarge();
    return source.read();
  }

  /** Returns the body with its `Content-Encoding` undone. */
  get bytes(): Buffer {
    if (!this.content) {
      const content = decoded(this.raw, this.encoding, this.isCut);
      this.content = this.isCut ? wholeItems(content, this.type) : content;
    }
    return this.content;
  }

  /** Returns the body with its text in UTF-8, whatever its charset was. */
  get body(): Buffer {
    const { bytes, charset } = this;
    try {
      return charset ? Buffer.from(new TextDecoder(charset).decode(bytes)) : bytes;
    } catch {
      // Browsers too pass over a charset that they do not know.
      return bytes;
    }
  }

  /** The text is empty for a body that cannot be read, or that is only in a file. */
  get text(): string {
    try {
      return this.source instanceof SavedFile ? '' : this.body.toString();
    } catch {
      return '';
    }
  }

  /** The size counts only the bytes that are in memory, so it is 0 for a body that is only in a file. */
  get size(): number {
    return this.content?.length ?? (Buffer.isBuffer(this.source) ? this.source.length : 0);
  }

  get json(): JsonDocument {
    this.parsed ??= new JsonDocument(asJsonText(this.body.toString(), this.type), 'the body');
    return this.parsed;
  }

  /** Returns the body as a report shows it: HTML as plain text, and a large file or binary data as its size. */
  readable(mask: (text: string) => string): string {
    if (this.source instanceof SavedFile) return `(${this.source.size} bytes in ${fromBytes(this.source.name)})`;
    let start: Buffer;
    try {
      start = this.body.subarray(0, BODY_SHOWN);
    } catch (error) {
      return `(${messageOf(error)})`;
    }
    if (start.includes(0)) return `(${this.size} bytes that are not text)`;
    const text = start.toString();
    return /html/.test(this.type) && /<\w+[\s>]/.test(text) ? htmlAsText(mask(text)) : text;
  }

  dropBody(why: string): void {
    this.source = new HelperError(why);
    this.content = undefined;
    this.parsed = undefined;
  }

  /** The charset is undefined unless the body is text and names a charset other than UTF-8. */
  private get charset(): string | undefined {
    return TEXT_TYPE.test(this.type) ? /charset="?(?!utf-?8\b)([\w:.-]+)/i.exec(this.type)?.[1] : undefined;
  }
}
