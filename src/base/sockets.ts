import type { Socket } from 'node:net';
import { finished } from 'node:stream';

/** Passes bytes both ways between a client and a server, until either side ends. */
export function joinSockets(client: Socket, upstream: Socket): void {
  client.allowHalfOpen = true;
  upstream.allowHalfOpen = true;
  client.pipe(ignoringFailedWrites(upstream)).pipe(client);
  finished(client, (error) => error && upstream.destroy());
  // A server may answer and then reset the connection, so the client still gets what has come.
  upstream.on('error', () => client.write(upstream.read() ?? '', () => client.destroy()));
}

/** Node closes a socket when a write fails, though an answer may be waiting in it. Reading finds the same fault after that answer. */
export function ignoringFailedWrites(socket: Socket): Socket {
  const { _write, _writev } = socket;
  socket._write = (chunk, encoding, done) => _write.call(socket, chunk, encoding, () => done());
  socket._writev = (chunks, done) => _writev?.call(socket, chunks, () => done());
  return socket;
}
