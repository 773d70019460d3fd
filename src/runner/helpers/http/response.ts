import { brotliDecompressSync, constants, inflateRawSync, unzipSync } from 'node:zlib';
import { codeOf, HelperError } from '../../../base/errors.ts';
import { type Bytes, fromBytes } from '../../../base/text.ts';
import { JsonDocument } from '../json/document.ts';
import { asJsonText, wholeItems } from '../json/items.ts';
import { htmlAsText } from './html-text.ts';
import { type Header, headerIn } from './options.ts';

export const LARGEST_BODY_MB = 500;
const BODY_SHOWN = 1024 * 1024;
const TEXT_TYPE = /^text\/|json|xml|javascript|urlencoded/i;

export function tooLarge(): HelperError {
  return new HelperError(`the body is over the limit of ${LARGEST_BODY_MB} MB; save it with warden_authed_curl -o`);
}

export class Response {
  readonly status: string;
  readonly headers: readonly Header[];
  /** Why the body is not there, once it is not. */
  private loss?: string;
  private content: Buffer;
  private parsed?: JsonDocument;

  /** `head` has the lines of the status and the headers. One that `isCut` ends where its reader has stopped. */
  constructor(
    readonly head: Bytes,
    raw: Buffer,
    isCut: boolean = false,
  ) {
    // Informational answers, and a proxy's, come before the real one.
    const [first = '', ...lines] = (head.split(/^(?=HTTP\/)/m).at(-1) ?? '').split(/\r?\n/);
    this.status = first.split(' ')[1] ?? '';
    this.headers = lines.flatMap((line): Header[] => {
      const colon = line.indexOf(':');
      return colon > 0 ? [[line.slice(0, colon), line.slice(colon + 1).replace(/^[ \t]+|[ \t]+$/g, '')]] : [];
    });
    const encodings = raw.length > 0 ? (this.header('content-encoding')?.toLowerCase().split(/, ?/) ?? []) : [];
    this.content = encodings.reduceRight((bytes, name) => decompressed(bytes, name, isCut), raw);
    if (isCut) this.content = wholeItems(this.content, this.type);
  }

  header(name: string): string | undefined {
    const value = headerIn(this.headers, name);
    return value && fromBytes(value);
  }

  get type(): string {
    return this.header('content-type') ?? '';
  }

  /** As a file of it would be. */
  get bytes(): Buffer {
    if (this.loss) throw new HelperError(this.loss);
    return this.content;
  }

  /** With text in UTF-8, whatever its charset. */
  get body(): Buffer {
    const charset = TEXT_TYPE.test(this.type) ? /charset="?([\w:.-]+)/i.exec(this.type)?.[1] : undefined;
    const { bytes } = this;
    try {
      if (!charset || /^utf-?8$/i.test(charset)) return bytes;
      // But for a stream, some Nodes take windows-1252 for Latin-1.
      return Buffer.from(new TextDecoder(charset).decode(bytes, { stream: true }));
    } catch {
      // Browsers too pass over a charset that they do not know.
      return bytes;
    }
  }

  get size(): number {
    return this.content.length;
  }

  get json(): JsonDocument {
    this.parsed ??= new JsonDocument(asJsonText(this.body.toString(), this.type), 'the body');
    return this.parsed;
  }

  /** What a person would read of it. */
  readable(mask: (text: string) => string): string {
    if (this.loss) return `(${this.loss})`;
    const start = this.body.subarray(0, BODY_SHOWN);
    if (start.includes(0)) return `(${this.size} bytes that are not text)`;
    const text = start.toString();
    return /html/.test(this.type) && /<\w+[\s>]/.test(text) ? htmlAsText(mask(text)) : text;
  }

  dropBody(why: string): void {
    [this.loss, this.content, this.parsed] = [why, Buffer.alloc(0), undefined];
  }
}

function decompressed(bytes: Buffer, encoding: string, isCut: boolean): Buffer {
  const flush = encoding === 'br' ? constants.BROTLI_OPERATION_FLUSH : constants.Z_SYNC_FLUSH;
  const options = { maxOutputLength: LARGEST_BODY_MB * 1e6, ...(isCut && { finishFlush: flush }) };
  try {
    if (encoding === 'br') return brotliDecompressSync(bytes, options);
    // Some servers leave zlib's two bytes off their deflate.
    if (encoding === 'deflate' && ((bytes[0] ?? 0) & 0x0f) !== 8) return inflateRawSync(bytes, options);
    return /^(x-)?gzip$|^deflate$/.test(encoding) ? unzipSync(bytes, options) : bytes;
  } catch (error) {
    throw codeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? tooLarge() : new HelperError(`the body is not valid ${encoding}`);
  }
}
