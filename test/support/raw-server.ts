import { once } from 'node:events';
import { createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** Starts a loopback server that calls `answer(request, socket)` once a request's head has come, and reads no body. */
export async function rawServer(answer) {
  const sockets = new Set();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    let pending = '';
    socket.on('error', () => {});
    socket.on('data', (chunk) => {
      pending += chunk.toString('latin1');
      const [whole, method, path, lines] = /([A-Z]+) (\/\S*) HTTP\/1\.\d\r\n(.*?)\r\n\r\n/s.exec(pending) ?? [];
      if (!whole) return;
      pending = '';
      const header = (name) => new RegExp(`^${name}: (.*)`, 'im').exec(lines)?.[1];
      answer({ method, path, header }, socket);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `http://127.0.0.1:${server.address().port}`;
}
