// The little of PostgreSQL's protocol that a door needs.
import type { Socket } from 'node:net';

export const REQUESTS = { cancel: 80877102, tls: 80877103, gss: 80877104 } as const;
export const AUTHENTICATION = { password: 3, sasl: 10, saslContinue: 11, saslFinal: 12 } as const;
const LONGEST_GREETING = 65_536;

export function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

/** A first packet has no type. Strings are bytes, one to a character. */
export function packet(type: string, ...parts: (Buffer | string)[]): Buffer {
  const body = Buffer.concat(parts.map((part) => (typeof part === 'string' ? Buffer.from(part, 'latin1') : part)));
  return Buffer.concat([Buffer.from(type), int32(body.length + 4), body]);
}

export function fatal(code: string, message: string): Buffer {
  return packet('E', Buffer.from(`SFATAL\0VFATAL\0C${code}\0M${message}\0\0`));
}

/** Exactly this many bytes. The rest stays in the socket. */
export async function readBytes(socket: Socket, count: number): Promise<Buffer> {
  if (count <= 0 || count > LONGEST_GREETING) throw new Error('this is not the protocol of PostgreSQL');
  for (;;) {
    const bytes: Buffer | null = socket.read(count);
    if (bytes?.length === count) return bytes;
    if (bytes || !socket.readable) throw new Error('the connection was closed');
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        for (const event of ['readable', 'end', 'close']) socket.off(event, wake);
        resolve();
      };
      for (const event of ['readable', 'end', 'close']) socket.on(event, wake);
    });
  }
}

export async function readFirstPacket(socket: Socket): Promise<Buffer> {
  return readBytes(socket, (await readBytes(socket, 4)).readInt32BE() - 4);
}

export async function readPacket(socket: Socket): Promise<{ type: string; body: Buffer }> {
  const type = (await readBytes(socket, 1)).toString('latin1');
  return { type, body: await readFirstPacket(socket) };
}
