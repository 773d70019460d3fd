import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import { text } from 'node:stream/consumers';
import { UserError } from '../../base/errors.ts';
import type { Variables } from '../../base/settings.ts';
import { shellQuote } from '../../base/text.ts';
import { parseAddress } from '../../services/address.ts';
import type { ServiceSpec } from '../../services/graph.ts';
import type { JobEnvironment } from '../../services/job-environment.ts';
import type { StoreSite } from '../interior.ts';
import { findProgram, foldersOnPath } from '../programs.ts';
import type { Snapshot } from '../snapshot.ts';

/** warden's own way in, which needs no TLS. */
const SOCKET = 'redis.sock';

export function findRedis(variables: Variables): string {
  const folders = foldersOnPath(variables);
  const program = findProgram('redis-server', folders) ?? findProgram('valkey-server', folders);
  if (program) return program;
  throw new UserError(
    'each sandbox runs a Redis of its own, and neither redis-server nor valkey-server is on PATH. Install one (apt install redis-server, or brew install redis), or set WARDEN_REDIS_START',
  );
}

export function ownRedis(
  { data, hosts }: StoreSite,
  { variables, enclosure }: JobEnvironment,
  { contents }: Snapshot,
): Pick<ServiceSpec, 'start'> {
  const { url, port } = parseAddress(
    { name: 'redis', address: 'REDIS_URL', isBuiltIn: true },
    variables.REDIS_URL ?? '',
  );
  const [user, password] = [url.username, url.password].map(percentDecoded);
  const pem = join(data, 'server.pem');
  const tls = [
    ['port', 0],
    ['tls-port', port],
    ['tls-cert-file', pem],
    ['tls-key-file', pem],
    ['tls-auth-clients', 'no'],
    ['tls-ca-cert-file', pem],
  ];
  const lines = [
    ['bind', ...hosts],
    ['protected-mode', 'no'],
    ['dir', data],
    ['unixsocket', join(data, SOCKET)],
    // It saves when it is stopped, so its keys outlast a set-up and a restart.
    ['save', 86_400, 1],
    ['databases', Math.max(16, Number(url.pathname.slice(1)) + 1 || 0)],
    ...(url.protocol === 'rediss:' ? tls : [['port', port]]),
    ...(password ? [['requirepass', password]] : []),
    ...(password && user && user !== 'default' ? [['user', user, 'on', `>${password}`, '~*', '&*', '+@all']] : []),
  ];
  const config = join(data, 'redis.conf');
  const write = (path: string, content: string): void =>
    writeFileSync(enclosure.pathOf(path), content, { mode: 0o600 });
  write(config, lines.map((words) => `${words.map(quoted).join(' ')}\n`).join(''));
  if (contents.certificate) write(pem, contents.certificate);
  // From 7.2 on, Redis exits if its environment names a locale that the machine lacks.
  return { start: `LC_ALL=C exec ${shellQuote(contents.redis as string)} ${shellQuote(config)}` };
}

/** What the server says of how many keys it has. */
export async function redisKeyspace({ data }: StoreSite, environment: JobEnvironment): Promise<string> {
  const password = percentDecoded(new URL(environment.variables.REDIS_URL ?? '').password);
  const socket = await environment.enclosure.connect({ path: join(data, SOCKET) });
  socket.write(`${password ? `AUTH ${quoted(password)}\r\n` : ''}INFO keyspace\r\nQUIT\r\n`);
  return text(socket);
}

function quoted(word: string | number): string {
  return `"${Buffer.from(String(word)).toString('hex').replace(/../g, '\\x$&')}"`;
}
