// Reads the answer to a request of the direct route: into memory, into a file, or until enough has come.

import type { IncomingMessage } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { LARGEST_BODY_MB, tooLarge } from '../../../base/encodings.ts';
import { codeOf, HelperError, messageOf } from '../../../base/errors.ts';
import type { Bytes } from '../../../base/text.ts';
import { isWorthSaving } from './addresses.ts';
import type { Hop } from './hop.ts';
import { Response } from './response.ts';
import { sparingly } from './sparingly.ts';

export async function readAnswer(message: IncomingMessage, { savesTo, isEnough, options }: Hop): Promise<Response> {
  const head = headOf(message);
  try {
    const isSaved = savesTo && isWorthSaving(new Response(head, Buffer.alloc(0)), options);
    if (!isSaved) return await collect(message, head, isEnough);
    await pipeline(message, savesTo.open());
    return new Response(head, savesTo.finish());
  } catch (error) {
    const wasClosed = codeOf(error) === 'ECONNRESET';
    throw new HelperError(wasClosed ? 'the connection closed before the body was whole' : messageOf(error));
  }
}

function collect(message: IncomingMessage, head: Bytes, isEnough: Hop['isEnough']): Promise<Response> {
  const chunks: Buffer[] = [];
  let size = 0;
  return new Promise((resolve, reject) => {
    const lookNow = (): void => {
      try {
        const soFar = isEnough && new Response(head, Buffer.concat(chunks), true);
        if (soFar && isEnough(soFar)) resolve(soFar);
      } catch (error) {
        reject(error);
      }
    };
    const look = isEnough && sparingly(lookNow);
    message.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > LARGEST_BODY_MB * 1e6) return reject(tooLarge());
      chunks.push(chunk);
      look?.();
    });
    message.on('end', () => resolve(new Response(head, Buffer.concat(chunks))));
    message.on('error', (error) => {
      lookNow();
      reject(error);
    });
    look?.();
  });
}

function headOf({ httpVersion, statusCode, statusMessage, rawHeaders }: IncomingMessage): Bytes {
  const lines = rawHeaders.map((part, at) => part + (at % 2 ? '\r\n' : ': '));
  return `HTTP/${httpVersion} ${statusCode} ${statusMessage}\r\n${lines.join('')}\r\n`;
}
