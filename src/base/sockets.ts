import type { Socket } from 'node:net';

/** Node closes a socket when a write fails, though an answer may be waiting in it. Reading finds the same fault after that answer. */
export function ignoringFailedWrites(socket: Socket): Socket {
  const { _write, _writev } = socket;
  socket._write = (chunk, encoding, done) => _write.call(socket, chunk, encoding, () => done());
  socket._writev = (chunks, done) => _writev?.call(socket, chunks, () => done());
  return socket;
}
