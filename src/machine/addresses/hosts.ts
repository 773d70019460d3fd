// The host names and addresses of one box. Each leads to the box itself.
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { ifPresent } from '../../base/files.ts';
import { isLoopbackHost } from '../../base/machine.ts';
import { findProgram, foldersOnPath } from '../process/programs.ts';
import type { Address } from './protocol.ts';

export class Hosts {
  /** The IP addresses that the box has to answer to, besides loopback's. */
  readonly addresses = new Set<string>();
  private readonly names = new Map<string, string>();
  private readonly loopback: string[] = ifPresent(() => readFileSync('/proc/net/if_inet6', 'utf8'))
    ? ['127.0.0.1', '::1']
    : ['127.0.0.1'];

  /** The addresses on which a service in the box must listen to be found under this host name. */
  forService(host: string): string[] {
    if (isIP(host)) return [...new Set([...this.forForward(host), ...this.loopback])];
    if (host !== 'localhost') this.names.set(host, '127.0.0.1');
    return this.loopback;
  }

  /**
   * The addresses on which a port forward to this host listens. Each name gets an address of its own, so that two hosts
   * can use the same port.
   */
  forForward(host: string): string[] {
    if (isLoopbackHost(host)) return [...new Set([...(/^127\./.test(host) ? [host] : []), ...this.loopback])];
    if (!isIP(host))
      return [
        this.names.getOrInsertComputed(
          host,
          () => `127.0.${1 + (this.names.size >> 7)}.${2 + (this.names.size % 128)}`,
        ),
      ];
    this.addresses.add(host);
    return [host];
  }

  /**
   * Like `forForward`, but a name gets an address that looks public, since many apps send no webhook to a private one.
   * The address exists only in the box. Adding it takes the program `ip`, and the privileges that a low port needs anyway.
   */
  forFake({ host, port }: Address): string[] {
    const hasIp = (): unknown => findProgram('ip', [...foldersOnPath(process.env), '/usr/sbin', '/sbin']);
    if (!isLoopbackHost(host) && !isIP(host) && !this.names.has(host) && port < 1024 && hasIp()) {
      const address = `11.0.${this.names.size >> 7}.${1 + (this.names.size % 128)}`;
      this.names.set(host, address);
      this.addresses.add(address);
    }
    return this.forForward(host);
  }

  /** The box's /etc/hosts. */
  file(): string {
    const own = [['localhost', '127.0.0.1'], ['localhost', '::1'], ...this.names].map(
      ([name, address]) => `${address} ${name}`,
    );
    const others = (ifPresent(() => readFileSync('/etc/hosts', 'utf8')) ?? '').split('\n').flatMap((line) => {
      const [address, ...names] = line.replace(/#.*/, '').trim().split(/\s+/);
      const kept = names.filter((name) => name !== 'localhost' && !this.names.has(name));
      return kept.length > 0 ? `${address} ${kept.join(' ')}` : [];
    });
    return `${[...own, ...others].join('\n')}\n`;
  }
}
