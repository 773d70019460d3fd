import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** Settles when the stream has printed something, and goes on draining it. */
export function untilOutput(stream, pattern, before = '') {
  let seen = before;
  return new Promise((resolve, reject) => {
    const read = (chunk) => {
      seen += chunk;
      const match = pattern.exec(seen);
      if (!match) return;
      stream.off('data', read).resume();
      resolve(match);
    };
    stream.on('data', read).on('end', () => reject(new Error(`the output ended without ${pattern}:\n${seen}`)));
    read('');
  });
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A zombie counts as gone: in a container nobody may ever reap it. */
export function isAlive(pid) {
  return /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout);
}
