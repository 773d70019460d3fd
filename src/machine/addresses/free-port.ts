import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { UserError } from '../../base/errors.ts';

/** These ports lie below the range that systems use for outgoing connections. */
const PORTS = { from: 20_000, count: 12_000 };

/** Finds a port that nothing listens on. A UDP socket of the same number keeps other runs from taking it meanwhile. */
export async function reservePort(): Promise<{ port: number; release(): void }> {
  for (let tries = 0; tries < 200; tries++) {
    const port = PORTS.from + Math.floor(Math.random() * PORTS.count);
    const claim = createSocket('udp4');
    const trial = createServer();
    try {
      await once(claim.bind({ port, address: '127.0.0.1', exclusive: true }).unref(), 'listening');
      await once(trial.listen(port, '127.0.0.1'), 'listening');
      await once(trial.close(), 'close');
      return { port, release: () => void claim.close() };
    } catch {
      claim.close();
    }
  }
  throw new UserError(`found no free port from ${PORTS.from} to ${PORTS.from + PORTS.count}`);
}
