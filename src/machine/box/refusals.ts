// Counts the connections that a box has refused, from the kernel's statistics.

import { readFileSync } from 'node:fs';
import { ifPresent } from '../../base/files.ts';

export class Refusals {
  private total = 0;
  private last = { failed: 0, accepted: 0, unrouted: 0, ipv6Packets: 0 };

  /** `folder` is the box's /proc/net. */
  count(folder: string): number {
    const read = (file: string): string => ifPresent(() => readFileSync(`${folder}/${file}`, 'latin1')) ?? '';
    const rows = read('snmp')
      .split('\n')
      .map((line) => line.split(' '));
    const figure = (name: string): number => {
      const row = rows.findIndex((names) => names.includes(name));
      return Number(rows[row + 1]?.[rows[row]?.indexOf(name) ?? -1] ?? 0);
    };
    const { last } = this;
    const now = {
      ...last,
      failed: figure('AttemptFails'),
      accepted: figure('PassiveOpens'),
      unrouted: figure('OutNoRoutes'),
    };
    const failed = Math.max(0, now.failed - last.failed);
    if (failed > 0) now.ipv6Packets = Number(/^Ip6OutRequests\s+(\d+)/m.exec(read('snmp6'))?.[1] ?? 0);
    // Many clients try localhost over IPv6 first. That costs two packets, and their second try is accepted.
    const firstTries = Math.min(
      failed,
      Math.floor((now.ipv6Packets - last.ipv6Packets) / 2),
      now.accepted - last.accepted,
    );
    this.total += failed - Math.max(0, firstTries) + Math.max(0, now.unrouted - last.unrouted);
    this.last = now;
    return this.total;
  }
}
