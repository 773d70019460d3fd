// A box's own hosts are in its /etc/hosts. This server hears of every other name, and answers that there is none.

import { createSocket } from 'node:dgram';

export const NAME_SERVER = '127.0.0.53';
const HEADER_BYTES = 12;
/** These flags mark an answer from a server that resolves names, with the code for "no such name". */
const NO_SUCH_NAME = 0x8183;

/** Calls `hear` with each name that is asked for. Where the port cannot be had, lookups fail all the same. */
export function serveNames(hear: (name: string) => void): void {
  const socket = createSocket({ type: 'udp4', reuseAddr: true });
  socket.on('error', () => {});
  socket.on('message', (query, { port, address }) => {
    const labels: string[] = [];
    let at = HEADER_BYTES;
    for (let length = query[at]; length; length = query[at]) {
      labels.push(query.toString('latin1', at + 1, at + 1 + length));
      at += 1 + length;
    }
    // The answer repeats the question, whose name ends in a zero and is followed by its type and class.
    const answer = query.subarray(0, at + 5);
    if (answer.length < at + 5) return;
    hear(labels.join('.').toLowerCase());
    answer.writeUInt16BE(NO_SUCH_NAME, 2);
    socket.send(answer.fill(0, 6, HEADER_BYTES), port, address);
  });
  socket.bind(53, NAME_SERVER);
}
