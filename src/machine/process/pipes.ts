import { spawnSync } from 'node:child_process';
import {
  closeSync,
  constants,
  fstatSync,
  linkSync,
  lstatSync,
  openSync,
  readSync,
  renameSync,
  writeSync,
} from 'node:fs';
import { Socket } from 'node:net';
import { codeOf, EXIT, UserError } from '../../base/errors.ts';
import { ifPresent } from '../../base/files.ts';
import type { Bytes } from '../../base/text.ts';

const CHUNK = Buffer.allocUnsafe(64 * 1024);
/** This many chunks are more than any pipe holds. The limit ends the draining of a pipe that is still being written. */
const MOST_CHUNKS_DRAINED = 17;

/** Runs mkfifo, since Node cannot make a FIFO, and its own pipes are sockets, on which `>/dev/stderr` fails. */
export function makeFifos(folder: string, names: readonly string[]): void {
  for (let at = 0; at < names.length; at += 4000) {
    const { status, stderr, error } = spawnSync('mkfifo', names.slice(at, at + 4000), {
      cwd: folder,
      env: { PATH: `${process.env.PATH}:/usr/bin:/bin` },
    });
    if (status !== 0) throw new UserError(`cannot make pipes in ${folder}: ${error?.message ?? stderr}`, EXIT.failed);
  }
}

/** Wakes whatever waits on this FIFO. It is opened for reading too, so that it does not matter if nothing does. */
export function ring(bell: string): void {
  const fd = ifPresent(() => openSync(bell, constants.O_RDWR | constants.O_NONBLOCK));
  if (fd === undefined) return;
  writeSync(fd, '\n');
  closeSync(fd);
}

export interface Ends {
  reader: number;
  /** Holds the FIFO open, so that the reader sees no end before a shell has opened it. */
  writer: number;
}

export function openEnds(fifo: string): Ends {
  return {
    reader: openSync(fifo, constants.O_RDONLY | constants.O_NONBLOCK),
    writer: openSync(fifo, constants.O_WRONLY),
  };
}

/** The reading end of a FIFO. It stays open, whoever else closes it, until `release`. */
export class Pipe {
  private readonly ending = Promise.withResolvers<void>();
  /** Settles once every writer has gone and all is read. */
  readonly ended: Promise<void> = this.ending.promise;
  hasEnded = false;
  private readonly socket: Socket;

  constructor(
    private readonly path: string,
    private readonly ends: Ends,
    private readonly onData: (bytes: Bytes) => void,
    private readonly onEnd: () => void,
  ) {
    // With `onread` the socket buffers nothing, so reading the descriptor directly keeps the order.
    const callback = (size: number): boolean => {
      onData(CHUNK.toString('latin1', 0, size));
      return true;
    };
    this.socket = new Socket({ fd: ends.reader, readable: true, writable: false, onread: { buffer: CHUNK, callback } });
    this.socket.on('end', () => this.close()).on('error', () => this.close());
  }

  /** Whether the path still leads to this FIFO, which senders rely on. */
  isReachable(): boolean {
    return lstatSync(this.path, { throwIfNoEntry: false })?.ino === fstatSync(this.ends.reader).ino;
  }

  /** Points the path at another FIFO in one step, so that no later sender finds it closed. */
  redirect(target: string): void {
    linkSync(target, `${this.path}.link`);
    renameSync(`${this.path}.link`, this.path);
  }

  release(): void {
    closeSync(this.ends.writer);
    this.drain();
  }

  /** Reads what is there now. */
  drain(): void {
    for (let reads = 0; reads < MOST_CHUNKS_DRAINED && !this.hasEnded; reads++) {
      let size: number;
      try {
        size = readSync(this.ends.reader, CHUNK);
      } catch (error) {
        if (codeOf(error) === 'EAGAIN') return;
        throw error;
      }
      if (size === 0) this.close();
      else this.onData(CHUNK.toString('latin1', 0, size));
    }
  }

  close(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.socket.destroy();
    this.onEnd();
    this.ending.resolve();
  }
}
