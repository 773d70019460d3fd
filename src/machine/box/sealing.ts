// Whether this machine can seal a sandbox.

import { existsSync } from 'node:fs';
import { UserError } from '../../base/errors.ts';
import { SANDBOX_FOLDER } from '../../base/liveness.ts';
import { switchSetting, type Variables } from '../../base/settings.ts';
import { cell } from '../../base/text.ts';
import type { Isolation } from '../jobs/job.ts';
import { bwrapArguments } from './bubblewrap.ts';

export interface Obstacle {
  why: string;
  mend: string;
}

export const GO_ON_UNSEALED =
  'With WARDEN_UNSEALED=1 the run goes on in unsealed sandboxes, which do not protect your files or data';

/** The variable that is set inside a sealed sandbox. */
export const SEALED_VARIABLE = 'WARDEN_SEALED';

/** Makes a trial box, and says why that failed, if it did. */
export async function obstacleToSealing({ PATH }: Variables): Promise<Obstacle | undefined> {
  if (process.platform !== 'linux')
    return { why: 'only Linux has bubblewrap', mend: 'Run warden on Linux, as in a virtual machine' };
  const { execa } = await import('execa');
  const { failed, code, stderr, shortMessage } = await execa(
    'bwrap',
    bwrapArguments({ mounts: [] }, ['/bin/sh', '-c', ':']),
    {
      env: { PATH },
      stdin: 'ignore',
      reject: false,
    },
  );
  if (!failed) return undefined;
  if (code === 'ENOENT') return { why: 'bwrap is not on PATH', mend: 'Install bubblewrap: apt install bubblewrap' };
  return {
    why: `the system refuses bubblewrap (${cell(stderr || (shortMessage ?? ''))})`,
    mend: 'Allow user namespaces. On Ubuntu, give bwrap an AppArmor profile, or on a throwaway runner: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0. In Docker, run with --privileged',
  };
}

/** Chooses the isolation of a run that asks for sandboxes, with a notice unless each will be sealed. */
export async function chooseIsolation(variables: Variables): Promise<{ isolation: Isolation; notice?: string }> {
  if (existsSync(SANDBOX_FOLDER))
    return { isolation: 'none', notice: 'This run is inside a sealed sandbox, so its plans share that one.' };
  const obstacle = await obstacleToSealing(variables);
  if (!obstacle) return { isolation: 'sealed' };
  if (!switchSetting(variables, 'WARDEN_UNSEALED'))
    throw new UserError(`sandboxes cannot be sealed here: ${obstacle.why}.\n${obstacle.mend}.\n${GO_ON_UNSEALED}.`);
  return {
    isolation: 'unsealed',
    notice: `Sandboxes are not sealed (WARDEN_UNSEALED), since ${obstacle.why}. A program that finds an address by itself reaches your own services.`,
  };
}
