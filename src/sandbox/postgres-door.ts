// Leads every client of the home's Postgres to one database there.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { pipeline } from 'node:stream';
import type { SecureContext } from 'node:tls';
import { isLoopbackHost, postgresTarget, type Target, THIS_MACHINE } from '../base/enclosure.ts';
import { messageOf } from '../base/errors.ts';
import type { Variables } from '../base/settings.ts';
import { fromBytes, toBytes } from '../base/text.ts';
import type { Workspace } from '../base/workspace.ts';
import type { Connection } from '../database/connection.ts';
import { inUserHome } from '../database/libpq-files.ts';
import {
  AUTHENTICATION,
  fatal,
  int32,
  packet,
  REQUESTS,
  readBytes,
  readFirstPacket,
  readPacket,
} from './postgres-wire.ts';
import { StatementFilter } from './statement-filter.ts';

const SOCKET_FOLDERS = ['/run/postgresql', '/tmp'];
const IP_ADDRESS = /^[\d.]+$|:/;

/** Each address by which a client may know the server. */
export function addressesOf({ host, port, parameters }: Connection): Target[] {
  const at = (place: string): Target => postgresTarget(place, port);
  const local = ['localhost', ...SOCKET_FOLDERS].map(at);
  const hosts = [...new Set([host, parameters.host || host])];
  const own = hosts.map(at);
  return hosts.some((one) => one.startsWith('/') || isLoopbackHost(one)) ? [...own, ...local] : own;
}

/** The home's server, as the doors of one run reach it. */
export class PostgresServer {
  /** Files that stand in for others, so that a client which checks certificates accepts the door's. */
  readonly replaced = new Map<string, string>();
  /** Whether warden's own connection to the server is encrypted. */
  usesTls = false;
  private context?: SecureContext;

  constructor(
    readonly connection: Connection,
    private readonly variables: Variables,
  ) {}

  /** A client that insists on TLS gets it from the door, which has to read what it sends. */
  async offerTls(workspace: Workspace): Promise<void> {
    const { execa } = await import('execa');
    const { host, parameters } = this.connection;
    const [key, certificate] = [workspace.path('door.key'), workspace.path('door.crt')];
    const name = parameters.host || host;
    const names = `subjectAltName=DNS:localhost,IP:127.0.0.1,${IP_ADDRESS.test(name) ? 'IP' : 'DNS'}:${name}`;
    const kind = [
      '-x509',
      '-nodes',
      '-newkey',
      'ec',
      '-pkeyopt',
      'ec_paramgen_curve:prime256v1',
      '-subj',
      '/CN=warden',
    ];
    const made = await execa('openssl', ['req', ...kind, '-addext', names, '-keyout', key, '-out', certificate], {
      reject: false,
    });
    // Without openssl, only a client that can do without TLS gets in.
    if (made.failed) return;
    const cert = readFileSync(certificate);
    this.context = (await import('node:tls')).createSecureContext({ key: readFileSync(key), cert });
    const roots = parameters.sslrootcert || inUserHome(this.variables, '.postgresql/root.crt');
    if (existsSync(roots))
      this.replaced.set(roots, workspace.write('door-roots.crt', `${readFileSync(roots)}\n${cert}`));
  }

  /** Serves one client. `database` is where it leads, unless there is a `refusal`. */
  async serve(plain: Socket, database: string, refusal?: string): Promise<void> {
    let client = plain;
    try {
      let first = await readFirstPacket(client);
      for (let code = first.readInt32BE(); code === REQUESTS.tls || code === REQUESTS.gss; code = first.readInt32BE()) {
        const secureContext = code === REQUESTS.tls ? this.context : undefined;
        client.write(secureContext ? 'S' : 'N');
        if (secureContext)
          client = new (await import('node:tls')).TLSSocket(client, { isServer: true, secureContext }).on(
            'error',
            () => {},
          );
        first = await readFirstPacket(client);
      }
      if (refusal) return void client.end(fatal('28000', refusal));
      if (first.readInt32BE() !== REQUESTS.cancel) return await this.lead(client, first, database);
      (await this.connect())
        .on('close', () => client.destroy())
        .resume()
        .write(packet('', first));
    } catch (error) {
      client.end(fatal('08006', `warden cannot reach Postgres for this sandbox: ${messageOf(error)}`));
    }
  }

  private async lead(client: Socket, first: Buffer, database: string): Promise<void> {
    const settings = new Map(
      Array.from(first.toString('latin1', 4).matchAll(/([^\0]+)\0([^\0]*)\0/g), ([, key, value]) => [key, value]),
    );
    const names = [this.connection.database, database, 'postgres', 'template1'];
    const wanted = fromBytes(settings.get('database') || settings.get('user') || '');
    if (!names.includes(wanted) || /^(true|on|yes|1)$/.test(settings.get('replication') ?? ''))
      return void client.end(
        fatal(
          '3D000',
          `database "${wanted}" does not exist in this sandbox, which has only ${names[0]}. A plan that needs another belongs in WARDEN_SHARED`,
        ),
      );
    const upstream = await this.connect();
    client.on('close', () => upstream.destroy());
    settings.set('database', toBytes(database));
    upstream.write(packet('', first.subarray(0, 4), ...[...settings].flat().map((text) => `${text}\0`), '\0'));
    if ('encrypted' in upstream) await signIn(client, upstream);
    pipeline(client, new StatementFilter({ own: database, all: names }), upstream, () => {});
    pipeline(upstream, client, () => {});
  }

  /** With TLS if libpq would use it. */
  private async connect(): Promise<Socket> {
    const { connection, variables } = this;
    const { host, port, parameters } = connection;
    const socket = await THIS_MACHINE.connect(postgresTarget(host, port));
    socket.on('error', () => {});
    if (!this.usesTls) return socket;
    const options = (await import('../database/tls.ts')).tlsTries(connection, variables).find(Boolean);
    const isDirect = parameters.sslnegotiation === 'direct';
    if (!isDirect) socket.write(packet('', int32(REQUESTS.tls)));
    if (!isDirect && String(await readBytes(socket, 1)) !== 'S') throw new Error('the server no longer offers TLS');
    const servername = IP_ADDRESS.test(parameters.host || host) ? undefined : parameters.host || host;
    const secure = (await import('node:tls')).connect({
      ...options,
      socket,
      servername,
      ALPNProtocols: ['postgresql'],
    });
    await once(secure, 'secureConnect');
    return secure.on('error', () => {});
  }
}

/** Over TLS, SCRAM is tied to the connection and cannot pass through. So the door asks for the password, and proves it. */
async function signIn(client: Socket, upstream: Socket): Promise<void> {
  const { type, body } = await readPacket(upstream);
  if (type !== 'R' || body.readInt32BE() !== AUTHENTICATION.sasl) return void client.write(packet(type, body));
  const { default: sasl } = await import('pg/lib/crypto/sasl.js');
  client.write(packet('R', int32(AUTHENTICATION.password)));
  const password = (await readPacket(client)).body.toString().replace(/\0$/, '');
  const session = sasl.startSession(body.toString('latin1', 4).split('\0'), upstream);
  upstream.write(packet('p', `${session.mechanism}\0`, int32(session.response.length), session.response));
  for (const step of [AUTHENTICATION.saslContinue, AUTHENTICATION.saslFinal]) {
    const reply = await readPacket(upstream);
    if (reply.type !== 'R' || reply.body.readInt32BE() !== step)
      return void client.write(packet(reply.type, reply.body));
    const data = reply.body.toString('utf8', 4);
    if (step === AUTHENTICATION.saslFinal) sasl.finalizeSession(session, data);
    else {
      await sasl.continueSession(session, password, data, upstream);
      upstream.write(packet('p', session.response));
    }
  }
}
