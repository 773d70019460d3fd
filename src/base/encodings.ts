import { brotliDecompressSync, constants, inflateRawSync, unzipSync } from 'node:zlib';
import { codeOf, HelperError } from './errors.ts';

export const LARGEST_BODY_MB = 500;

export function tooLarge(): HelperError {
  return new HelperError(`the body is over the limit of ${LARGEST_BODY_MB} MB; save it to a file with -o`);
}

/** Undoes each encoding that a `Content-Encoding` header lists. A body that `isCut` may end anywhere. */
export function decoded(raw: Buffer, header: string | undefined, isCut: boolean): Buffer {
  const encodings = header && raw.length > 0 ? header.toLowerCase().split(/\s*,\s*/) : [];
  return encodings.reduceRight((bytes, name) => decompressed(bytes, name, isCut), raw);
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
