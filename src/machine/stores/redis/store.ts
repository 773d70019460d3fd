import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import { text } from 'node:stream/consumers';
import { UserError } from '../../../base/errors.ts';
import { shellQuote } from '../../../base/text.ts';
import { urlProtocol } from '../../addresses/url-protocol.ts';
import { findProgram, foldersOnPath } from '../../process/programs.ts';
import type { Store, StoreSite } from '../interface/store.ts';

const USUAL_URL = 'redis://127.0.0.1:6379';
/** warden connects through this socket, which needs no TLS. */
const SOCKET = 'redis.sock';
const PROTOCOL = urlProtocol({ variable: 'REDIS_URL', example: USUAL_URL });

export const REDIS: Store = {
  ...PROTOCOL,
  name: 'redis',
  title: 'Redis',
  label: 'needs-redis',
  address: 'REDIS_URL',
  usualUrl: USUAL_URL,
  takesStartCommand: true,

  isAddress: (url) => url.startsWith('redis') && url.includes('://') && !url.startsWith('redis+'),
  aliasesOf: () => ({ hosts: [], sockets: [] }),
  wantsTls: (url) => url.startsWith('rediss:'),
  trustFiles: () => [],
  clientVariables: (url, variables, moved) => (moved ? { REDIS_URL: PROTOCOL.urlAt(moved.port, url, variables) } : {}),

  async findServer(variables) {
    const folders = foldersOnPath(variables);
    const program = findProgram('redis-server', folders) ?? findProgram('valkey-server', folders);
    if (program) return program;
    throw new UserError(
      'each sandbox runs a Redis of its own, and neither redis-server nor valkey-server is on PATH. Install one (apt install redis-server, or brew install redis), or set WARDEN_REDIS_START',
    );
  },

  async plan({ environment }) {
    const program = await this.findServer(environment.variables);
    return { saved: { program }, identity: program, writesSoFar: readKeyspace };
  },

  startIn(site, { program }) {
    const { data, machine, certificate } = site;
    const write = (name: string, content: string): void =>
      writeFileSync(machine.pathOf(join(data, name)), content, { mode: 0o600 });
    const lines = configOf(site).map((words) => `${words.map(quoted).join(' ')}\n`);
    write('redis.conf', lines.join(''));
    if (certificate) write('server.pem', certificate);
    // From 7.2 on, Redis exits if its environment names a locale that the machine lacks.
    return { start: `LC_ALL=C exec ${shellQuote(program)} ${shellQuote(join(data, 'redis.conf'))}` };
  },
};

function configOf({ data, hosts, url, variables }: StoreSite): (string | number)[][] {
  const { port } = PROTOCOL.targetOf(url, variables);
  const { username, password: encoded, pathname } = new URL(url);
  const user = percentDecoded(username);
  const password = percentDecoded(encoded);
  const pem = join(data, 'server.pem');
  const tls = [
    ['port', 0],
    ['tls-port', port],
    ['tls-cert-file', pem],
    ['tls-key-file', pem],
    ['tls-auth-clients', 'no'],
    ['tls-ca-cert-file', pem],
  ];
  return [
    ['bind', ...hosts],
    ['protected-mode', 'no'],
    ['dir', data],
    ['unixsocket', join(data, SOCKET)],
    // Redis then saves when it is stopped, so its keys outlast a set-up and a restart.
    ['save', 86_400, 1],
    ['databases', Math.max(16, Number(pathname.slice(1)) + 1 || 0)],
    ...(REDIS.wantsTls(url, variables) ? tls : [['port', port]]),
    ...(password ? [['requirepass', password]] : []),
    ...(password && user && user !== 'default' ? [['user', user, 'on', `>${password}`, '~*', '&*', '+@all']] : []),
  ];
}

/** What the server says of how many keys it has. */
async function readKeyspace({ data, machine, url }: StoreSite): Promise<string> {
  const password = percentDecoded(new URL(url).password);
  const socket = await machine.connect({ path: join(data, SOCKET) });
  socket.write(`${password ? `AUTH ${quoted(password)}\r\n` : ''}INFO keyspace\r\nQUIT\r\n`);
  return text(socket);
}

function quoted(word: string | number): string {
  return `"${Buffer.from(String(word)).toString('hex').replace(/../g, '\\x$&')}"`;
}
