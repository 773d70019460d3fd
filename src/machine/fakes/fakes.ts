// The fakes of one place: a sealed sandbox, or this machine for all the plans that are not sealed.

import type { Server } from 'node:net';
import type { PassingSecrets } from '../../base/secrets/passing.ts';
import type { ResultSink } from '../../records/events/attempt-event.ts';
import type { Hosts } from '../addresses/hosts.ts';
import type { PortForward } from '../addresses/port-forwards.ts';
import { type FakeAddress, isForMail } from './addresses.ts';
import { Answers } from './answers.ts';
import type { Desk } from './desk.ts';
import { Journal } from './journal.ts';

/** The fakes tell these of what passes through them. */
export interface FakesOwner {
  secrets: PassingSecrets;
  notice(text: string): void;
  onError(error: unknown): void;
}

export class Fakes implements Desk {
  journal: Journal;
  /** These are the answers that had been given when the first plan began. */
  private standing?: Answers;

  /** Under `--watch` the fakes outlast a run, and each run becomes their `owner`. */
  constructor(
    readonly addresses: readonly FakeAddress[],
    readonly certificate: string | undefined,
    public owner: FakesOwner,
  ) {
    this.journal = this.newJournal(new Answers());
  }

  get secrets(): PassingSecrets {
    return this.owner.secrets;
  }

  /** Each server is made at its first connection, since most plans call few of the fakes. */
  forwards(hosts: Hosts): PortForward[] {
    return this.addresses.map((address) => {
      let server: Promise<Server> | undefined;
      return {
        at: hosts.forFake(address).map((host) => ({ host, port: address.port })),
        serve: (client) => {
          client.allowHalfOpen = false;
          server ??= this.serverFor(address);
          server.then((one) => one.emit('connection', client)).catch(this.owner.onError);
        },
      };
    });
  }

  /** Drops every answer, before `WARDEN_FAKES_SETUP` gives the standing ones. */
  clear(): void {
    this.standing = undefined;
    this.journal = this.newJournal(new Answers());
  }

  /** Goes back to the standing answers, with no calls and no mail. With `emit`, a plan begins. */
  restart(emit?: ResultSink): Journal {
    if (emit) this.standing ??= this.journal.answers;
    if (this.standing) this.journal = this.newJournal(this.standing.copy(), emit);
    return this.journal;
  }

  private newJournal(answers: Answers, emit?: ResultSink): Journal {
    return new Journal(answers, (text) => this.owner.notice(text), emit);
  }

  private async serverFor(address: FakeAddress): Promise<Server> {
    if (isForMail(address)) return (await import('./mail-server.ts')).mailServer(address, this);
    return (await import('./http-server.ts')).httpServer(address, this);
  }
}
