// The protocol of every service whose address is an ordinary URL.

import { UserError } from '../../base/errors.ts';
import type { Address, Protocol } from './protocol.ts';
import { LOOPBACK_NAMES } from './protocol.ts';
import { askAt } from './readiness.ts';

const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443, 'redis:': 6379, 'rediss:': 6379 };

interface UrlKind {
  /** The variable that holds the address. The error for a bad address names it, and shows `example`. */
  variable: string;
  example: string;
  /** Any scheme will do if the URL has a port. */
  takesAnyScheme?: boolean;
}

export function urlProtocol({ variable, example, takesAnyScheme }: UrlKind): Protocol {
  const parse = (text: string): Address & { url: URL } => {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    if (!url?.hostname || !(DEFAULT_PORTS[url.protocol] || (url.port && takesAnyScheme)))
      throw new UserError(`${variable} must be an address such as ${example}, not '${text}'`);
    return { url, host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || DEFAULT_PORTS[url.protocol]) };
  };
  return {
    targetOf(text) {
      const { host, port } = parse(text);
      return { host, port };
    },
    urlAt(port, text) {
      const { url } = parse(text || example);
      url.host = `${LOOPBACK_NAMES.includes(url.hostname) ? url.hostname : '127.0.0.1'}:${port}`;
      return text?.endsWith('/') ? url.href : url.href.replace(/\/$/, '');
    },
    readdresser(from, to) {
      const { url, port } = parse(from);
      const hosts = (LOOPBACK_NAMES.includes(url.hostname) ? LOOPBACK_NAMES : [url.hostname]).map(RegExp.escape);
      const old = new RegExp(
        `(?<![\\w.-])(${hosts.join('|')})(:${port}(?!\\d)${url.port ? '' : '|(?![\\w.:-])'})`,
        'g',
      );
      // An address with no port is a bare host name, which also stands in settings that are no addresses.
      return (value) =>
        url.port || value.includes(`${url.protocol}//`) ? value.replace(old, new URL(to).host) : value;
    },
    async askIfReady(text, _, machine, signal) {
      const { url, host, port } = parse(text);
      return askAt(url, { host, port }, machine, signal);
    },
  };
}
