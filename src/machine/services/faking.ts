// Brings up the fakes of a run, for its sandboxes and for the plans that have none.

import { codeOf, UserError } from '../../base/errors.ts';
import { THIS_MACHINE } from '../../base/machine.ts';
import { PassingSecrets } from '../../base/secrets/passing.ts';
import { indent } from '../../base/text.ts';
import { formatVariables } from '../../project/home/env-file.ts';
import { Hosts } from '../addresses/hosts.ts';
import { PortForwards } from '../addresses/port-forwards.ts';
import { exceptTheJudge } from '../fakes/addresses.ts';
import { Fakes, type FakesOwner } from '../fakes/fakes.ts';
import { fakesCertificate, variablesFor } from '../fakes/trust.ts';
import { type JobEnvironment, sourceLine } from './job-environment.ts';
import { ServiceDown } from './service.ts';
import type { Shells } from './shells.ts';

const SET_UP = 'WARDEN_FAKES_SETUP';

export class Faking {
  private certificate?: Promise<string | undefined>;
  private readonly owner: FakesOwner;
  private readonly listening = new PortForwards();

  constructor(private readonly shells: Shells) {
    const { masker, rules } = shells.outside;
    const { notice, onError } = shells.options;
    const given = new Set<string>();
    // Each sandbox's boot makes the same calls.
    const noticeOnce = (text: string): void => {
      if (!given.has(text)) notice(masker.mask(text));
      given.add(text);
    };
    this.owner = { secrets: new PassingSecrets(masker, rules), notice: noticeOnce, onError };
  }

  /** Makes fakes that do not listen yet. Returns nothing if the config has none. */
  async make(usesModel: boolean): Promise<Fakes | undefined> {
    const { outside } = this.shells;
    const { faked, variables } = outside;
    if (faked.length === 0) return undefined;
    this.certificate ??= fakesCertificate(faked, outside);
    return new Fakes(usesModel ? exceptTheJudge(faked, variables) : faked, await this.certificate, this.owner);
  }

  /** Opens the fakes on this machine's own loopback, unless they are open already. */
  async openOutside(usesModel: boolean): Promise<void> {
    const { outside } = this.shells;
    const fakes = outside.fakes ? undefined : await this.make(usesModel);
    if (!fakes) return;
    const { listening } = this;
    for (const [at, forward] of fakes.forwards(new Hosts()).entries())
      await listening.open([forward], THIS_MACHINE).catch((error: unknown) => {
        listening.close();
        const cause = codeOf(error) === 'EADDRINUSE' ? 'another program listens there' : codeOf(error);
        throw new UserError(
          `${fakes.addresses[at]?.origin} of WARDEN_FAKES cannot be faked outside a sealed sandbox, since ${cause}. Stop that program, or run with --isolate`,
        );
      });
    this.useOutside(fakes);
    await this.giveStandingAnswers(outside).catch((error: unknown) => {
      throw error instanceof ServiceDown ? new UserError(`no plan ran, since ${error.message}`) : error;
    });
  }

  closeOutside(): void {
    this.listening.close();
  }

  /** From now on, whatever runs in no sandbox trusts these fakes, and its helpers find them. */
  useOutside(fakes: Fakes | undefined): void {
    const { outside } = this.shells;
    if (!fakes || outside.fakes) return;
    fakes.owner = this.owner;
    const variables = outside.workspace.write('fakes.sh', formatVariables(variablesFor(fakes, outside)));
    outside.fakes = fakes;
    outside.prelude += `; ${sourceLine(variables)}`;
  }

  /** Throws `ServiceDown` if the command fails. */
  async giveStandingAnswers(environment: JobEnvironment): Promise<void> {
    const command = environment.variables[SET_UP]?.trim();
    environment.fakes?.clear();
    if (!command || !environment.fakes) return;
    const running = this.shells.run(command, environment, {
      timeoutMs: this.shells.options.timeoutMs,
      endsWithRun: true,
    });
    const status = await running.exited;
    await running.stop();
    if (status === 0 && !running.hasRecordedFailure()) return;
    const how = status === undefined ? 'did not finish' : status === 0 ? 'failed' : `failed with status ${status}`;
    throw new ServiceDown(`${SET_UP} ${how}${running.tail() && `:\n${indent(running.tail(), '  ')}`}`);
  }
}
